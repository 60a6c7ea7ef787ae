"""Getting back to the fight: time-outs, routes, commands and crashes, on a real window."""

import sys
import time

import numpy as np
import pytest

from mikiri import profiles
from mikiri_actors.screen import env
from mikiri_actors.screen.desktop.interface import Motion, Stroke
from mikiri_actors.screen.episode.reset import Stuck
from mikiri_actors.screen.episode.routes import RouteRecorder
from mikiri_actors.screen.safety import commands
from mikiri_core.chunk import End
from mikiri_core.errors import MikiriError
from tests.actors.screen.easel import DEATH, FLOOR, MENU, easel_file, easel_profile, paint
from tests.actors.screen.player import outcomes
from tests.actors.screen.remote import wait_for, xdotool
from tests.command import mikiri, refusal
from tests.waiting import wait_until

pytestmark = [
    pytest.mark.parametrize("start_remote", ["x11"], indirect=True),
    pytest.mark.usefixtures("home"),
]
RESETTING = "starting the next fight"


def python(code):
    return [sys.executable, "-c", code]


def endings(turns):
    return [ending[1:] for outcome in outcomes(turns) for ending in outcome.endings]


def plain_route(*colours, keys=()):
    """Over the easel's plain middle, which has each colour for a second."""
    recorder = RouteRecorder((0.1, 0.4, 0.9, 0.6), [])
    for tick in range(10 * len(colours)):
        bgr = [*bytes.fromhex(colours[tick // 10][1:])[::-1], 255]
        recorder.see(np.full((200, 320, 4), bgr, np.uint8), tick / 10)
    for key, down_at, up_at in keys:
        recorder.hear([Stroke(key, True)], down_at)
        recorder.hear([Stroke(key, False)], up_at)
    return recorder.route().model_dump(mode="json")


def test_a_time_out_takes_its_own_steps_before_the_next_fight(stage, start):
    player = start(fight={"limit_s": 0.5}, endings={"timeout": {"reset": [{"keys": ["r"]}]}})
    assert player.game.spec == easel_profile().spec(36, False, 1)
    assert endings(player.until_doing(RESETTING)) == [(End.TIMEOUT, "timeout")]
    player.until_doing("fighting")
    wait_for(stage, "log", ["+r", "-r"])


def test_with_no_such_steps_the_player_stands_still_until_the_game_ends(stage, start):
    player = start(fight={"limit_s": 0.5})
    player.until_doing(RESETTING)
    assert not outcomes(player.ticks(8))
    paint(stage, DEATH, None, None)
    assert not outcomes(player.until(lambda: "+return" in stage("log")))


def test_a_recorded_route_presses_and_turns_as_the_person_did(stage, tmp_path, launch):
    paint(stage)
    file = easel_file(tmp_path, view=[0.1, 0.05, 0.9, 0.9])
    xdotool("mousemove", 300, 300)
    recorder = launch("route", file, "back")
    assert "Press F7" in recorder.stdout.readline()
    wait_until(lambda: recorder.children())
    time.sleep(3)
    stage("log.clear(), moves.clear()")
    turn = ["mousemove_relative", 4, 1, "sleep", 0.02] * 10
    xdotool(
        "key", "F7", "sleep", 0.3, "keydown", "w", *turn, "key", "e", "sleep", 0.4, "keyup", "w"
    )
    xdotool("sleep", 0.2, "key", "F8")
    assert recorder.wait() == 0, recorder.stderr.read()
    moved = "[sum(axis) for axis in zip(*moves)]"
    assert stage(f"log, {moved}") == (done := [["+w", "+e", "-e", "-w"], [40, 10]])

    route = profiles.load(str(file)).routes["back"]
    assert route.keys[0][1] - route.keys[0][0] == pytest.approx(0.9, abs=0.35)
    stage("log.clear(), moves.clear()")
    assert "It arrived" in mikiri("route", file, "back", "--try")
    assert stage(f"log, {moved}") == done
    paint(stage, MENU, None, None)
    assert "does not begin from here" in refusal("route", file, "back", "--try")
    assert stage("log") == done[0]


def test_a_lost_route_lets_go_and_never_starts_a_fight_in_the_wrong_place(stage, start):
    route = plain_route(DEATH, *[MENU] * 8, FLOOR, keys=[("w", 0.1, 9)])
    reset = {"death": {"reset": [{"route": "back"}]}}
    player = start(routes={"back": route}, endings=reset, fight={"reset_tries": 1})
    paint(stage, DEATH, None, None)
    player.until(lambda: "+w" in stage("log"))
    paint(stage)
    with pytest.raises(Stuck, match=r'route "back" failed, since it was lost after [4-6] s'):
        player.until_doing("fighting")
    wait_for(stage, "log", ["+w", "-w"])


def test_a_route_goes_on_after_a_pause_from_where_it_was(stage, start):
    route = plain_route(DEATH, DEATH, FLOOR, keys=[("e", 0, 0.05), ("w", 0.1, 2.5)])
    paint(stage, DEATH, None, None)
    player = start(routes={"back": route}, endings={"death": {"reset": [{"route": "back"}]}})
    player.until(lambda: "+w" in stage("log"))
    xdotool("key", "F7")
    player.until_doing("paused")
    paint(stage)
    xdotool("key", "F7")
    player.until_doing("fighting")
    wait_for(stage, "log", ["+e", "-e", "+w", "-w", "+w", "-w"])


def test_a_recording_keeps_the_sum_of_a_fast_mouse_and_ends_keys_that_are_still_down(start_remote):
    recorder, picture = RouteRecorder((0, 0, 1, 1), ["f8"]), np.zeros((20, 20, 4), np.uint8)
    for n in range(8000):
        recorder.hear([Motion(0.3, -1)], n / 8000)
    recorder.hear([Stroke("w", True), Stroke("f8", True), Stroke("a", False)], 0.5)
    for at_s in 0.01, 0.5, 1:
        recorder.see(picture, at_s)
    route = recorder.route()
    assert route.keys == ((0.5, 1, "w"),) and len(route.moves) <= 101
    assert np.sum(route.moves, 0)[1:].tolist() == [2400, -8000]


def test_a_command_runs_only_once_that_very_command_is_approved(
    stage, start, home, launch, monkeypatch
):
    monkeypatch.setenv("MIKIRI_INVITE", "secret")
    home.parent.mkdir()
    code = "import os, sys; open('ran', 'a').write(sys.argv[1] + os.getenv('MIKIRI_INVITE', ''))"
    reset = {"death": {"reset": [{"run": [*python(code), "$HOME; \x1b[2J"]}]}}
    file = easel_file(home.parent, endings=reset)
    assert "mikiri approve" in refusal("train", file, "--host")
    for answer, status in ("\n", 1), ("y\n", 0):
        with pytest.raises(MikiriError, match="not approved"):
            start(endings=reset)
        asking = launch("approve", file, stdin=-1)
        assert "'$HOME; \\x1b[2J'" in asking.communicate(answer)[0] and asking.returncode == status
    with pytest.raises(MikiriError, match="not approved"):
        start(endings={"death": {"reset": [{"run": [*python(code), "other"]}]}})

    paint(stage, DEATH, None, None)
    start(dry_run=True, endings=reset).ticks(10)
    ran = home.parent / "ran"
    assert not ran.exists()
    start(endings=reset).until(lambda: ran.exists() and ran.read_text())
    assert ran.read_text() == "$HOME; \x1b[2J"


@pytest.mark.parametrize(
    ("code", "why"), [("exit(3)", "ended with 3"), ("import time; time.sleep(99)", "did not end")]
)
def test_no_step_follows_a_command_that_failed(stage, start, code, why):
    commands.approve(python(code))
    steps = [{"run": python(code), "limit_s": 2}, {"keys": ["e"]}]
    paint(stage, DEATH, None, None)
    with pytest.raises(Stuck, match=f"step 1: its command {why}"):
        start(endings={"death": {"reset": steps}}, fight={"reset_tries": 1}).ticks(100)
    assert stage("log") == []


def test_a_game_that_crashes_is_counted_and_started_again(stage, start, home, monkeypatch):
    monkeypatch.setattr(env, "CRASHED_AFTER_S", 0.3)
    commands.approve(launcher := python("open('started', 'a').write('once')"))
    player = start(endings={"crash": {"reset": [{"start": launcher}, {"keys": ["enter"]}]}})
    player.steps(2)
    stage("close_all()")
    turns = player.until((started := home.parent / "started").exists)
    assert endings(turns + player.ticks(10)) == [(End.TIMEOUT, "crash")]
    stage("open_game(keep_scene=True)")
    player.until_doing("fighting")
    wait_for(stage, "log", ["+return", "-return"])
    assert started.read_text() == "once"
