"""The game source, on a real window with real keys."""

import time

import numpy as np
import pytest

from mikiri_actors.screen import env
from mikiri_actors.screen.episode.reset import Stuck
from mikiri_core.chunk import ChosenBy, End
from mikiri_core.errors import MikiriError, Stopped
from tests.actors.screen.easel import DEATH, MENU, paint
from tests.actors.screen.player import TAP, WAIT, WALK, outcomes
from tests.actors.screen.remote import wait_for, xdotool

pytestmark = pytest.mark.parametrize("start_remote", ["x11"], indirect=True)


def terms(turns):
    return sum(outcome.rewards[0] for outcome in outcomes(turns)).tolist()


def test_a_tap_comes_up_by_itself_and_a_repeated_walk_stays_down(stage, start):
    player = start()
    for player.action in (TAP, WALK, WAIT):
        player.steps(3)
    wait_for(stage, "log[-2:]", ["+w", "-w"])
    taps = stage("log[:-2]")
    assert len(taps) >= 6 and taps == ["+j", "-j"] * (len(taps) // 2)


def test_rewards_come_from_the_bars_and_a_refill_is_a_deathblow(stage, start):
    player = start()
    player.steps(2)
    paint(stage, player=0.8, boss=0.3)
    assert terms(player.steps(5)) == pytest.approx([0.2, 0.7, 0], abs=0.02)
    paint(stage, player=0.8, boss=1)
    assert terms(player.steps(5)) == pytest.approx([0, 0.3, 0], abs=0.02)


def test_a_bar_that_vanishes_is_seen_as_unknown_and_is_no_death(stage, start):
    player = start()
    player.steps(2)
    paint(stage, player=None, boss=1)
    turns = player.steps(5)
    assert terms(turns) == [0, 0, 0] and not any(each.endings for each in outcomes(turns))
    assert turns[-1].observation.readings[0, :4].tolist() == pytest.approx([0, 0, 1, 1], abs=0.02)


def test_a_fight_is_reported_before_its_reset_whose_steps_wait_for_the_screen(stage, start):
    player = start()
    player.steps(2)
    paint(stage, DEATH, None, None)
    last = player.until_doing("starting the next fight")[-1]
    assert last.observation is None and last.outcome.points[0] == -5
    assert last.outcome.endings == [(0, End.TERMINAL, "death")]
    assert not outcomes(player.ticks(8))
    assert stage("log") == ["+return", "-return"]

    paint(stage, MENU, None, None)
    player.until(lambda: stage("log.count('+e')") >= 2)
    paint(stage)
    first = player.until_doing("fighting")[-1]
    assert first.outcome is None and first.observation


def test_a_reset_that_keeps_failing_gives_up(stage, start):
    steps = [{"keys": ["enter"], "until": [{"bar": "player"}], "limit_s": 0.3}]
    paint(stage, DEATH, None, None)
    with pytest.raises(Stuck, match='after "death" failed 3 times, at step 1'):
        start(endings={"death": {"reset": steps}}).ticks(100)
    wait_for(stage, "log", ["+return", "-return"] * 3)


def test_a_fight_that_goes_on_too_long_times_out(start):
    player = start(fight={"limit_s": 0.5})
    turns = player.until(lambda: any(each.endings for each in outcomes(player.turns)))
    assert turns[-1].outcome.endings == [(0, End.TIMEOUT, "timeout")]


@pytest.mark.parametrize(
    ("trouble", "doing", "cure"),
    [
        ("open_other()", "the game does not have focus", "game.focus()"),
        (
            "open_other('Chat', (250, 250), on_top=True), game.focus()",
            "another window covers the game: Chat",
            "other.hide()",
        ),
        ("game.minimize()", "the game is minimised", "game.restore(), game.focus()"),
        ("close_all()", "the game's window is not open", "open_game(keep_scene=True)"),
    ],
)
def test_nothing_is_held_or_recorded_while_the_window_is_unfit(stage, start, trouble, doing, cure):
    player = start()
    player.action = WALK
    player.steps(2)
    stage(trouble)
    player.until_doing(doing)
    assert not player.game.keys_held
    paint(stage, player=0.8)
    turns = player.ticks(5)
    assert turns and all(turn.interrupted and not turn.outcome for turn in turns)
    assert not player.game.keys_held

    stage(cure)
    assert terms(player.steps(3)) == [
        0,
        0,
        0,
    ]  # The health lost meanwhile is not the agent's doing.
    assert player.game.keys_held == {"w"}


def test_a_window_over_a_part_that_is_never_looked_at_pauses_nothing(stage, start):
    death = {"when": [{"bar": "player", "below": 0.01}], "reset": []}
    bars = {name: {"box": [0.1, 0.1, 0.9, 0.14]} for name in ("player", "boss")}
    player = start(view=[0, 0, 1, 0.4], endings={"death": death}, bars=bars)
    stage("open_other(position=(250, 340), on_top=True)")
    player.until_doing("the game does not have focus")
    stage("game.focus()")
    player.steps(3)
    stage("setattr(other, 'position', (250, 240))")
    player.until_doing("another window covers the game: Other")


@pytest.mark.parametrize("slow", ["capture", "inference"])
def test_taps_stay_apart_when_a_tick_takes_80_ms(stage, start, monkeypatch, slow):
    def slowed(work):
        return lambda *arguments: time.sleep(0.08) or work(*arguments)

    player, strokes = start(actions={"tap": {"keys": ["j"], "hold_s": 0.05}}), []
    desktop, player.action = player.game._desktop, TAP
    owner, name = (desktop._screen.camera, "grab") if slow == "capture" else (player.game, "act")
    monkeypatch.setattr(owner, name, slowed(getattr(owner, name)))
    send = desktop._send
    monkeypatch.setattr(desktop, "_send", lambda s: (strokes.append(time.monotonic()), send(s)))
    player.steps(10)
    assert len(strokes) >= 20 and np.diff(strokes)[1::2].min() > 0.025


def test_a_moved_and_resized_window_reads_the_same(stage, start):
    player = start()
    paint(stage, player=0.5)
    before = player.steps(4)[-1].observation
    stage("setattr(game, 'position', (500, 300)), setattr(game, 'size', (800, 450))")
    player.until(lambda: player.game.capture.picture.shape[:2] == (450, 800))
    after = player.steps(4)[-1].observation
    np.testing.assert_allclose(after.readings, before.readings, atol=0.02)
    assert abs(after.images[0].astype(int) - before.images[0]).mean() < 3


@pytest.mark.parametrize(
    ("background", "why"),
    [("#000000", "the capture is black"), (MENU, "nothing in the HUD can be read")],
)
def test_a_black_or_strange_screen_gets_no_keys_and_at_last_pauses_the_host(
    stage, start, background, why
):
    player = start(fight={"blind_s": 2})
    player.action = WALK
    player.steps(2)
    paint(stage, background, None, None)
    player.until_doing("cannot see the fight")
    assert not player.game.keys_held
    paint(stage)
    assert player.until_doing("fighting")[-1].interrupted

    paint(stage, background, None, None)
    player.until_doing(f"paused: {why}")
    assert not outcomes(player.ticks(3)) and not player.game.keys_held
    paint(stage, player=0.8)
    assert terms(player.steps(2)) == [0, 0, 0]


def test_a_frozen_picture_gets_each_key_once_and_then_nothing_until_it_moves(stage, start):
    player = start(fight={"frozen_s": 0.4})
    player.until_doing("paused: the picture is frozen")
    assert not outcomes(player.until(lambda: "-w" in stage("log")) + player.ticks(5))
    assert stage("log") == ["+j", "-j", "+w", "-w"]
    stage("scene.update(lively=True)")
    assert player.steps(2)[0].interrupted and player.game.doing == "fighting"


def test_a_game_that_stands_still_until_a_key_comes_is_not_given_up_on(stage, start, monkeypatch):
    monkeypatch.setattr(env, "TRY_KEYS_EVERY_S", 1)
    player = start(fight={"frozen_s": 0.4})
    player.until(lambda: "-w" in stage("log"))  # It misses the first try.
    stage("scene.update(answers=True)")
    player.steps(1)


@pytest.mark.parametrize(
    ("shown", "why"), [(1, "no bar is moving"), (None, "the bar player cannot be read")]
)
def test_bars_that_stand_still_or_are_gone_in_a_lively_picture_pause_it(stage, start, shown, why):
    stage("scene.update(lively=True)")
    player = start(fight={"stale_s": 0.6})
    player.action = WALK
    player.steps(1)
    paint(stage, player=shown)
    player.until_doing(f"paused: {why}")
    assert not outcomes(player.ticks(3)) and not player.game.keys_held
    paint(stage, player=0.8)
    assert terms(player.steps(2)) == [0, 0, 0]


def test_the_hotkeys_pause_and_stop_and_a_fight_that_ends_unseen_still_counts(stage, start):
    player = start()
    player.action = WALK
    player.steps(2)
    xdotool("key", "F7")
    player.until_doing("paused")
    paint(stage, DEATH, None, None)
    player.ticks(3)
    assert not player.game.keys_held and "+return" not in stage("log")
    xdotool("key", "F7")
    last = player.until_doing("starting the next fight")[-1]
    assert last.outcome.endings == [(0, End.TERMINAL, "death")] and last.outcome.points[0] == -5
    assert last.outcome.chosen_by == ChosenBy.NOBODY
    xdotool("key", "F8")
    with pytest.raises(Stopped):
        player.ticks(100)


def test_a_desktop_takes_one_player_and_any_number_that_press_nothing(start):
    start()
    start(dry_run=True)
    with pytest.raises(MikiriError, match="already playing on this desktop"):
        start()


def test_an_action_may_point_before_it_clicks(stage, start):
    player = start(actions={"tap": {"keys": ["mouse_left"], "at": [1, 0.25]}})
    player.action = TAP
    player.until(lambda: "+mouse_left" in stage("log"))
    assert stage("pygame.mouse.get_pos()") == [319, 50]


def test_a_dry_run_plays_without_pressing(stage, start):
    player = start(dry_run=True)
    player.action = TAP
    player.steps(5)
    assert stage("log") == []
