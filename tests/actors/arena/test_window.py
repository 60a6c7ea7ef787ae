import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager

from mikiri_actors.arena.bars import BLOOD
from mikiri_actors.arena.window import TITLE
from mikiri_actors.screen.desktop import open_desktop
from tests.actors.screen.conftest import display, x_server  # noqa: F401
from tests.actors.screen.remote import xdotool
from tests.waiting import wait_until

PLAY = """
import pathlib, sys
from mikiri_actors.arena.window import play
play(size=(640, 360), seed=0, truth=pathlib.Path(sys.argv[1]))
"""


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def picture():
    with closing(open_desktop(TITLE)) as desktop:
        return desktop.grab()


def test_real_taps_reach_the_fight_and_the_truth_log_and_a_resized_window_is_redrawn(
    display,  # noqa: F811
    tmp_path,
):
    truth = tmp_path / "truth.jsonl"
    truth.touch()

    def logged(*events):
        whole_lines = truth.read_text().split("\n")[:-1]
        return [line for line in map(json.loads, whole_lines) if line["event"] in events]

    started = time.time()
    with running(sys.executable, "-c", PLAY, truth) as arena:
        wait_until(lambda: logged("fight_start"))
        # xdotool cannot search by a title in the encoding that SDL gives it.
        window = xdotool("search", "--pid", str(arena.pid))
        assert xdotool("getwindowname", window) == "mikiri arena"
        xdotool("windowfocus", "--sync", window, "mousemove", "--window", window, "99", "99")
        xdotool("key", "--delay", "0", "Shift_L", "j", "k", "a", "d", "Return", "q")
        xdotool("click", "1", "click", "3")
        wait_until(lambda: len(logged("up")) == 9)
        wait_until(lambda: any(bars["player_stamina"] < 0.7 for bars in logged("bars")))

        xdotool("windowmove", window, "40", "40", "windowsize", window, "1280", "720")
        wait_until(lambda: (seen := picture()) is not None and tuple(seen[56, 360, 2::-1]) == BLOOD)

        # SDL turns this signal into the event that closing the window sends.
        arena.terminate()
        assert (arena.wait(), arena.stdout.read()) == (0, "")

    assert [(line["key"], line["control"]) for line in logged("down")] == [
        ("lshift", "dodge"),
        ("j", "attack"),
        ("k", "guard"),
        ("a", "left"),
        ("d", "right"),
        ("return", "confirm"),
        ("q", None),
        ("mouse_left", "attack"),
        ("mouse_right", "guard"),
    ]
    assert all(started < line["time"] < time.time() for line in logged("down", "up", "bars"))
