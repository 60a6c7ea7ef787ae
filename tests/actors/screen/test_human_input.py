"""From a person's keys to actions."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikiri_actors.screen.desktop.interface import Stroke
from mikiri_actors.screen.human_input import HumanInput
from mikiri_actors.screen.safety.scheduler import Holds
from mikiri_core.errors import MikiriError
from tests.actors.screen.easel import easel_profile

MORE = {
    "parry": {"keys": ["k"], "hold_s": 0.04},
    "back": {"keys": ["s"]},
    "lunge": {"keys": ["w", "j"], "hold_s": 0.04},
    "stride": {"keys": ["d"], "hold_s": 0.35},
}
PROFILE = easel_profile(actions=MORE)
NAMES = list(PROFILE.actions)


def watch(presses, steps):
    """A press is a key and the milliseconds at which it goes down and up. A step takes 100."""
    person, names, held = HumanInput(PROFILE), [], []
    strokes = [(at, Stroke(key, at == down)) for key, down, up in presses for at in (down, up)]
    for step in range(steps):
        person.begin_step(step / 10)
        for at, stroke in sorted(strokes):
            if at // 100 == step:
                person.hear([stroke], at / 1000)
        names.append(NAMES[person.end_step((step + 1) / 10)])
        held.append(person.held)
    return names, held, person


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
    ],
)
def test_each_step_gets_the_nearest_action(presses, expected):
    assert watch(presses, len(expected.split()))[0] == expected.split()


def test_a_press_that_no_step_could_hold_is_counted():
    person = watch([("j", 10, 30), ("k", 50, 70), ("w", 110, 250)], 3)[2]
    assert (person.presses, person.presses_lost) == (3, 1)


def test_a_press_between_fights_is_no_action_but_a_key_that_is_still_down_is():
    person = HumanInput(PROFILE)
    person.hear([Stroke("j", True), Stroke("j", False), Stroke("w", True)], 0)
    assert person.end_step(0.1) is None
    person.begin_step(0.1)
    assert NAMES[person.end_step(0.2)] == "walk"


@given(st.lists(st.sampled_from([name for name in NAMES if name != "stride"]), max_size=12))
def test_an_agents_own_keys_are_read_back_as_its_actions_and_its_held_keys(chosen):
    person, holds, down = HumanInput(PROFILE), Holds(), set()

    def send(at):
        nonlocal down
        person.hear([Stroke(key, False) for key in down - set(holds)], at)
        person.hear([Stroke(key, True) for key in set(holds) - down], at)
        down = set(holds)

    for step, name in enumerate(chosen):
        action, began_at, ends_at = PROFILE.actions[name], step / 10, (step + 1) / 10
        person.begin_step(began_at)
        holds.press(action.keys, action.hold_s, began_at + PROFILE.offset_s)
        send(began_at + PROFILE.offset_s)
        holds.expire(ends_at)
        send(min(ends_at, began_at + (action.hold_s or math.inf)))
        assert (NAMES[person.end_step(ends_at)], person.held) == (name, set(holds))


def test_held_keys_are_those_of_past_actions_and_never_the_real_ones():
    names, held, _ = watch([("j", 90, 150), ("d", 210, 230)], 7)
    assert names[:3] == ["tap", "wait", "stride"]
    assert held == [set(), set(), {"d"}, {"d"}, {"d"}, set(), set()]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"wait": {"keys": ["x"]}}, "Add `wait = {}`"),
        ({"aim": {"keys": ["mouse_left"], "at": [0.5, 0.5]}}, "moves the pointer"),
        ({"charge": {"keys": ["j"], "hold_s": 1}}, '"tap" and "charge" have the same keys'),
    ],
)
def test_a_profile_whose_actions_could_not_be_told_from_keys_is_refused(actions, message):
    with pytest.raises(MikiriError, match=message):
        HumanInput(easel_profile(actions=actions))
