"""Action groups, sequences, masks, upkeep and taking over, on a real window with real keys."""

import numpy as np
import pytest

from mikiri_actors.screen.env import TAKEN_OVER
from mikiri_core.chunk import ChosenBy
from tests.actors.screen.easel import paint
from tests.actors.screen.player import TAP, WAIT, WALK, outcomes
from tests.actors.screen.remote import wait_for, xdotool
from tests.waiting import wait_until

pytestmark = pytest.mark.parametrize("start_remote", ["x11"], indirect=True)

NOBODY, AGENT, PERSON = ChosenBy


def play(player, *actions):
    """One step of each, and their outcomes."""
    turns = []
    for player.action in actions:
        turns += player.until(lambda: any(turn.observation for turn in player.turns))
    return outcomes(turns)


def test_groups_act_at_once_and_a_shared_key_is_down_while_either_holds_it(stage, start):
    player = start(groups={"dash": {"go": {"keys": ["w", "shiftleft"], "hold_s": 0.04}}})
    play(player, [WALK, 0], [WALK, 1], [WALK, 0], [TAP, 0], [WAIT, 0], [WAIT, 0])
    wait_for(stage, "log", ["+w", "+left shift", "-left shift", "-w", "+j", "-j"])


def test_mouse_motion_is_spread_over_its_tick_and_adds_up_exactly(stage, start):
    player = start(rate=5, groups={"look": {"right": {"move": [61, -10]}}})
    xdotool("mousemove", 300, 300)
    wait_for(stage, "pygame.mouse.get_focused()", True)
    play(player, [WAIT, 0])
    stage("moves.clear()")
    play(player, [WAIT, 1], [WAIT, 1], [WAIT, 0], [WAIT, 0])
    wait_for(stage, "list(map(sum, zip(*moves)))", [122, -20])
    assert len(stage("moves")) > 6


def test_a_sequence_is_one_decision_and_is_paid_for_once(stage, start):
    steps = [{"keys": ["a"], "wait_s": 0.25}, {"keys": ["wheel_up"], "wait_s": 0.25}]
    player = start(rate=5, groups={"arts": {"combo": {"steps": steps, "cost": 0.25}}})
    played = play(player, [WAIT, 1], [TAP, 0], [WAIT, 0], [WAIT, 0], [WAIT, 0])
    assert [each.actions[0].tolist() for each in played] == [
        [WAIT, 1],
        [TAP, 1],
        [WAIT, 1],
        [WAIT, 0],
    ]
    assert [each.chosen_by[0, 1] for each in played] == [AGENT, NOBODY, NOBODY, AGENT]
    assert [each.points[0] for each in played] == [-0.25, 0, 0, 0]
    assert [each.after.mask[0, -2] for each in played] == [False, False, True, True]
    wait_for(stage, "log", ["+a", "-a", "+j", "-j", "wheel_up"])


def test_a_masked_choice_is_never_sent(stage, start):
    player = start(actions={"tap": {"unless": [{"bar": "player", "above": 0.7}]}})
    played = play(player, TAP, TAP, TAP)
    assert [each.actions.item() for each in played] == [WAIT] * 2 and stage("log") == []
    assert played[-1].after.mask.tolist() == [[True, False, True]]
    paint(stage, player=0.5)
    player.until(lambda: "+j" in stage("log"))


def test_upkeep_is_pressed_only_while_its_condition_holds_and_no_faster_than_it_says(stage, start):
    heal = {"when": [{"bar": "player", "below": 0.7}], "keys": ["h"], "for_s": 0.2, "every_s": 1}
    player = start(upkeep={"heal": heal})
    player.steps(4)
    assert stage("log") == []
    paint(stage, player=0.5)
    player.steps(18)
    assert stage("log") == ["+h", "-h"] * 2


def test_a_person_takes_over_and_only_their_input_is_theirs(stage, start):
    player = start(rate=5, groups={"look": {"right": {"move": [30, 0]}}})
    player.action = [WALK, 1]
    turns = player.steps(2)
    xdotool("keydown", "F6")
    try:
        wait_until(lambda: not player.game.keys_held, limit_s=5)  # With no help from the host.
        turns += player.until_doing(TAKEN_OVER) + player.steps(1)
        xdotool("key", "j")
        turns += player.steps(2)
    finally:
        xdotool("keyup", "F6")
    turns += player.until_doing("fighting") + player.steps(2)
    assert player.game.keys_held == {"w"}

    actions = np.vstack([each.actions for each in outcomes(turns)])
    is_theirs = np.array([each.chosen_by[0, 0] == PERSON for each in outcomes(turns)])
    assert (actions[~is_theirs] == [WALK, 1]).all() and not is_theirs[-1]
    assert sorted(set(map(tuple, actions[is_theirs]))) == [(WAIT, 0), (TAP, 0)]
    assert actions[is_theirs, 0].sum() == TAP
