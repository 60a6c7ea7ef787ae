"""From a person's input to choices."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikiri_actors.screen.controller.human_input import HumanInput
from mikiri_actors.screen.controller.steps import Sight, Steps
from mikiri_actors.screen.desktop.interface import Motion, Stroke
from mikiri_core.chunk import ChosenBy
from tests.actors.screen.easel import easel_profile
from tests.command import ROOT

MORE = {
    "parry": {"keys": ["k"], "hold_s": 0.04, "pad": ["lb"]},
    "back": {"keys": ["s"]},
    "lunge": {"keys": ["w", "j"], "hold_s": 0.04},
    "stride": {"keys": ["d"], "hold_s": 0.35},
}
FLAT = easel_profile(actions=MORE)
GROUPS = {
    "look": {
        "left": {"move": [-20, 0], "pad": ["rs_left"]},
        "spin": {"move": [-80, 0], "pad": ["rs_left_far"]},
        "right": {"move": [20, 0]},
    },
    "arts": {
        "poke": {"keys": ["p"], "hold_s": 0.04},
        "charge": {"steps": [{"keys": ["p"], "hold_s": 0.45}], "cost": 0.5},
        "combo": {"steps": [{"keys": ["p"], "wait_s": 0.15}, {"keys": ["o"]}]},
    },
}
GROUPED = easel_profile(groups=GROUPS)


def watch(presses, count, profile=FLAT, moves=()):
    """A press is a key and the milliseconds at which it goes down and up. A step takes 100."""
    person, outcomes = HumanInput(profile), []
    steps, allowed = (
        Steps(profile, person),
        [[True] * len(g) for g in profile.action_groups.values()],
    )
    heard = [(at, Stroke(key, at == down)) for key, down, up in presses for at in (down, up)]
    heard = sorted([*heard, *((at, Motion(right, 0)) for at, right in moves)], key=lambda e: e[0])
    for tick in range(count + 20):
        for at, each in heard:
            if at // 100 == tick - 1:
                person.hear([each], (at + 0.5) / 1000)
        person.hear([], at := tick / 10)
        steps.end_inputs(at)
        terms = np.zeros(len(profile.terms), np.float32)
        steps.add(Sight(at, tick, np.zeros(0), [], allowed, terms, None, False, by_person=True))
        while step := steps.take(at):
            outcomes += filter(None, [step.outcome])
    return outcomes[:count], person


def names(outcomes, profile=FLAT, group=0):
    choices = list(list(profile.action_groups.values())[group])
    return " ".join(choices[outcome.actions[0, group]] for outcome in outcomes)


@pytest.mark.parametrize(
    ("presses", "expected"),
    [
        pytest.param([("j", 130, 135)], "wait tap wait", id="a tap shorter than a tick"),
        pytest.param([("j", 90, 230)], "tap wait wait", id="a slow tap is still one"),
        pytest.param([("j", 10, 60), ("j", 110, 160)], "tap tap wait", id="two taps"),
        pytest.param([("j", 50, 450)], "tap wait tap tap wait", id="a tap's key, held"),
        pytest.param([("w", 120, 140)], "wait walk wait", id="a hold's key, tapped"),
        pytest.param([("w", 50, 350)], "walk walk walk wait", id="a hold keeps its length"),
        pytest.param([("w", 0, 350), ("k", 110, 150)], "walk parry walk", id="a tap in a hold"),
        pytest.param([("k", 10, 40), ("w", 50, 250)], "parry walk", id="a tap just before a hold"),
        pytest.param([("w", 0, 350), ("j", 110, 210)], "walk lunge walk", id="a combination"),
        pytest.param([("w", 0, 450), ("s", 110, 350)], "walk back back walk", id="the newer hold"),
        pytest.param([("j", 10, 30), ("k", 50, 70)], "parry wait", id="the later of two taps"),
        pytest.param([("d", 10, 650)], "stride wait wait stride wait wait wait", id="a long hold"),
        pytest.param([("pad_lb", 110, 190)], "wait parry wait", id="a gamepad's button"),
    ],
)
def test_each_step_gets_the_nearest_action(presses, expected):
    assert names(watch(presses, len(expected.split()))[0]) == expected


@pytest.mark.parametrize(
    ("presses", "expected"),
    [
        ([("p", 110, 200)], "none poke none"),
        ([("p", 110, 540)], "none charge charge charge charge charge none"),
        ([("p", 10, 80), ("o", 250, 300)], "combo combo combo none"),
        ([("p", 10, 80), ("o", 450, 500)], "poke none none none none"),
    ],
)
def test_a_sequence_is_told_from_a_tap_with_hindsight(presses, expected):
    outcomes, _ = watch(presses, len(expected.split()), GROUPED)
    assert names(outcomes, GROUPED, 2) == expected
    costs = sum(outcome.points[0] for outcome in outcomes)
    decisions = sum(
        each.chosen_by[0, 2] == ChosenBy.PERSON and each.actions[0, 2] > 0 for each in outcomes
    )
    assert (costs, decisions) == (-0.5 * ("charge" in expected), 1)


def test_two_holds_of_one_key_are_told_apart_by_their_length():
    profile = easel_profile(actions={"heavy": {"keys": ["j"], "hold_s": 0.5}})
    outcomes, _ = watch([("j", 10, 90), ("j", 210, 650)], 8, profile)
    assert names(outcomes, profile) == "tap wait heavy wait wait wait wait wait"


def test_the_mouse_or_a_stick_gets_the_nearest_motion_while_other_groups_go_on():
    sticks = [("pad_rs_left", 410, 650), ("pad_rs_left_far", 510, 650), ("w", 0, 750)]
    moves = [(20, -9), (50, -9), (120, -70), (220, 3), (320, 500)]
    outcomes, _ = watch(sticks, 7, GROUPED, moves)
    assert names(outcomes, GROUPED, 1) == "left spin none right left spin none"
    assert set(names(outcomes, GROUPED).split()) == {"walk"}


def test_what_fitted_no_choice_is_named():
    presses = [("j", 10, 60), ("k", 50, 70), ("w", 110, 250), ("q", 130, 150), ("f7", 5, 9)]
    _, person = watch(
        [*presses, ("s", 310, 490), ("j", 305, 330), ("k", 320, 350)], 5, moves=[(210, 50)]
    )
    assert person.unfitted == {"j": 2, "j+s": 1, "q": 1, "mouse motion": 1}


def test_with_no_idle_choice_a_step_without_input_is_nobodys():
    profile = easel_profile(actions={"wait": {"keys": ["x"]}})
    outcomes, _ = watch([("w", 110, 150)], 3, profile)
    assert [each.chosen_by[0, 0] for each in outcomes] == [
        ChosenBy.NOBODY,
        ChosenBy.PERSON,
        ChosenBy.NOBODY,
    ]
    assert not outcomes[0].after.readings.any()


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.integers(0, 3)), max_size=12))
def test_an_agents_own_input_is_read_back_as_its_choices(wishes):
    groups = [list(group.values()) for group in GROUPED.action_groups.values()]
    presses, moves, chosen, free_at = [], [], [], [0] * 3
    for tick, wish in enumerate(wishes):
        chosen.append([wish[g] if free_at[g] <= tick else chosen[-1][g] for g in range(3)])
        for group in (group for group in range(3) if free_at[group] <= tick):
            action, at = groups[group][wish[group]], 100 * tick + 10
            free_at[group] = tick + action.ticks(0.1)
            for press in action.presses:
                presses += [
                    (key, at, at + int(1000 * (press.hold_s or 0.095))) for key in press.keys
                ]
                moves += [(at + 10 * part + 5, press.move[0] / 10) for part in range(10)]
                at += int(1000 * press.takes_s)
    outcomes, _ = watch(presses, len(wishes), GROUPED, moves)
    assert [outcome.actions[0].tolist() for outcome in outcomes] == chosen


def test_what_is_in_effect_follows_past_choices_and_never_the_real_keys():
    outcomes, _ = watch([("j", 90, 150), ("d", 210, 230)], 7)
    assert names(outcomes[:3]) == "tap wait stride"
    assert [each.after.readings[0, -1] for each in outcomes] == [0, 0, 1, 1, 1, 0, 0]


def test_a_gamepad_is_heard_through_sdl():
    script = [sys.executable, "-m", "tests.actors.screen.virtual_pad"]
    assert subprocess.check_output(script, cwd=ROOT, text=True).splitlines()[-3:] == [
        "+pad_b +pad_rs_up",
        "-pad_b +pad_rs_up_far +pad_rt",
        "-pad_rs_up -pad_rs_up_far -pad_rt",
    ]
