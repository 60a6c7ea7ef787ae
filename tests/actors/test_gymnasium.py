"""Gymnasium environments as people really write them."""

import itertools
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from mikiri_actors.envs.actions import ActionConverter
from mikiri_actors.envs.emulators import open_emulator
from mikiri_actors.envs.spaces import Converter
from mikiri_actors.episodes import play_episodes
from mikiri_core.config.run import EnvConfig
from mikiri_core.errors import MikiriError
from mikiri_learner.algorithms import make_policy
from tests.makers import make_manifest
from tests.toys import Cue


def converter(space, **settings):
    return Converter(space, EnvConfig(id="gym:x", size=36, colour=True, **settings))


def pixels(*shape):
    return spaces.Box(0, 255, shape, np.uint8)


@pytest.mark.parametrize(
    ("space", "planes", "numbers"),
    [
        (pixels(50, 60, 3), [3], 0),
        (pixels(3, 50, 60), [3], 0),
        (pixels(1, 50, 60), [1], 0),
        (pixels(50, 60, 4), [4], 0),
        (pixels(4, 50, 60, 3), [12], 0),
        (spaces.Box(-1, 1, (50, 60)), [1], 0),
        (spaces.Box(0, 9, (7, 7, 3), np.uint8), [], 147),
        (spaces.Discrete(5), [], 5),
        (spaces.Tuple([spaces.MultiBinary(3), spaces.Box(0, 1, (20, 20, 3))]), [3], 3),
        (
            spaces.Dict(a=pixels(20, 20, 3), b=spaces.Dict(c=pixels(20, 30)), d=spaces.Text(9)),
            [3, 1],
            0,
        ),
    ],
)
def test_observations_become_images_and_readings(space, planes, numbers):
    space.seed(0)
    convert = converter(space)
    *images, readings = converted = convert(space.sample())
    assert [image.shape for image in convert.images] == [(36, 36, each) for each in planes]
    assert len(readings) == sum(reading.size for reading in convert.readings) == numbers
    assert converted in convert.space
    assert all(110 < image.mean() < 145 for image in images)


@given(
    st.lists(st.integers(1, 4), max_size=2),
    st.integers(0, 2),
    st.sampled_from([(0, 255), (0, 1), (-1, 1), (-1e6, 1e6), (-np.inf, np.inf)]),
    st.sampled_from([1e-3, 0.4, 1, 200]),
)
def test_a_cue_in_any_plane_is_seen_whatever_the_axes_and_the_range(others, at, bounds, bright):
    shape = (*others[:at], 48, 48, *others[at:])
    convert = converter(spaces.Box(*bounds, shape))
    for plane in itertools.product(*map(range, others)):
        value = np.zeros(shape, np.float32)
        value[(*plane[:at], slice(None), slice(24), *plane[at:])] = bright
        image = convert(value)[0].astype(int)
        assert (image[:, :17] - image[:, 19:]).max(2).min() >= 7


def test_the_reading_is_described_and_a_setting_overrides_it():
    space = spaces.Dict(board=pixels(8, 8), map=pixels(20, 30, 4), words=spaces.Text(9))
    assert converter(space).description == (
        "board: 64 numbers; map: an image of 30x20, as 36x36 in 4 planes; words: left out (Text)"
    )
    convert = converter(space, observation={"board": "image", "map": "picture"})
    assert [image.shape[2] for image in convert.images] == [1, 3] and not convert.readings
    with pytest.raises(MikiriError, match='Did you mean "board"'):
        converter(space, observation={"bord": "image"})


@pytest.mark.parametrize(
    ("space", "sizes"),
    [
        (spaces.Discrete(3, start=-1), [3]),
        (spaces.MultiDiscrete([[2, 3]], start=[[5, -1]]), [2, 3]),
        (spaces.MultiBinary((2, 2)), [2] * 4),
        (spaces.Box(np.float32([-0.1, 2]), np.float32([0.3, 2])), [7, 1]),
        (spaces.Box(0, 2, (), np.uint8), [3]),
        (
            spaces.Dict(
                a=spaces.Discrete(2), b=spaces.Tuple([spaces.Box(-1, 1), spaces.MultiBinary(1)])
            ),
            [2, 7, 2],
        ),
    ],
)
def test_every_choice_of_every_group_is_another_action_of_the_space(space, sizes):
    convert = ActionConverter(space, 7, "toy")
    assert [len(group.choices) for group in convert.groups] == sizes
    actions = [convert(choices) for choices in itertools.product(*map(range, sizes))]
    assert all(action in space for action in actions) and len(set(map(repr, actions))) == len(
        actions
    )


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Box(-np.inf, 1), "Give it bounds"),
        (spaces.Text(3), "cannot choose"),
        (spaces.MultiBinary(999), "at most"),
    ],
)
def test_an_action_space_that_has_no_levels_is_refused(space, message):
    with pytest.raises(MikiriError, match=message):
        ActionConverter(space, 7, "toy")


class Faulty(Cue):
    metadata = {"render_modes": ["rgb_array"]}
    made = 0

    def __init__(self, fault, render_mode=None):
        Faulty.made += 1
        self.fault, self.is_first = fault, Faulty.made == 1

    def step(self, action):
        if self.fault == "crash" and self.is_first and self.steps == 5:
            raise ConnectionError("the engine has gone")
        frame, _, *rest = super().step(action)
        return frame, float("nan") if self.fault == "nan" and self.steps == 3 else 1.0, *rest

    def render(self):
        return 1 / 0 if self.fault == "raises" else None


gymnasium.register("Faulty-v0", Faulty, disable_env_checker=True)


def play(fault, camera=None):
    Faulty.made = 0
    config = EnvConfig(id="gym:Faulty-v0", size=36, options={"fault": fault})
    with closing(open_emulator(config, 1, 0, camera)) as env:
        return play_episodes(lambda _: env, make_policy(make_manifest(env.spec), "fp32", 0), 1)[0]


def test_a_nan_reward_is_named_and_counts_as_0(caplog):
    assert play("nan")[:2] == (9, 10) and "NaN" in caplog.text


def test_an_environment_that_crashes_is_made_anew_and_that_episode_is_void(caplog):
    assert play("crash")[:2] == (10, 10) and Faulty.made == 2
    assert "the engine has gone" in caplog.text


@pytest.mark.parametrize("fault", ["raises", "returns nothing"])
def test_a_render_that_fails_is_one_line(fault):
    with pytest.raises(MikiriError, match="cannot draw itself"):
        play(fault, camera=print)
