import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import mss
import pytest

from mikiri_actors.arena.bars import BLOOD
from tests.needs import need_programs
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


@pytest.fixture
def display(monkeypatch):
    need_programs("Xvfb", "xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x720x24"]
    with running(*command) as server:
        number = server.stdout.readline().strip()
        assert number, "Xvfb did not start"
        monkeypatch.setenv("DISPLAY", f":{number}")
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield


def xdotool(*arguments):
    return subprocess.check_output(["xdotool", *arguments], text=True, timeout=30).strip()


def colour_at(x, y):
    with mss.MSS(display=os.environ["DISPLAY"]) as screen:
        return screen.grab({"left": x, "top": y, "width": 1, "height": 1}).pixel(0, 0)


def test_real_taps_reach_the_fight_and_the_truth_log_and_a_resized_window_is_redrawn(
    display, tmp_path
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

        xdotool("windowmove", window, "0", "0", "windowsize", window, "1280", "720")
        wait_until(lambda: colour_at(360, 56) == BLOOD)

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
