from contextlib import closing

import cv2
import numpy as np
import pytest
from gymnasium import spaces

from mikiri_actors.envs.emulators import contract_of, open_emulator
from mikiri_actors.envs.spaces import Converter
from mikiri_actors.episodes import play_episodes
from mikiri_core.chunk import End
from mikiri_core.config.run import EnvConfig
from mikiri_core.errors import MikiriError
from mikiri_core.spec import NO_FRAME
from tests.makers import make_config


def one_game(camera=None, **settings):
    """Each outcome of a game of random play, and the first observation of the next."""
    env = open_emulator(EnvConfig(**settings), 1, seed=5, camera=camera)
    rng, outcomes = np.random.default_rng(0), []
    env.poll()
    while not (outcomes and outcomes[-1].endings):
        env.act(rng.integers(len(env.contract.actions), size=1))
        outcome, observation, *_ = env.poll()
        outcomes.append(outcome)
    return outcomes, observation


def test_a_breakout_game_lasts_all_five_lives():
    outcomes, _ = one_game(id="breakout")
    assert sum(outcome.life_lost[0] for outcome in outcomes) == 5
    assert outcomes[-1].endings[0].end == End.TERMINAL


def test_atari_rewards_are_raw_and_a_time_out_keeps_the_last_capture_of_its_own_game():
    outcomes, next_game = one_game(id="space_invaders", max_steps=250)
    assert len(outcomes) == 250 and outcomes[-1].endings[0].end == End.TIMEOUT
    assert max(outcome.rewards[0, 0] for outcome in outcomes) >= 5
    before, last = (outcome.after.frames.astype(int) for outcome in outcomes[-2:])
    assert 3 * abs(last - before).sum() < abs(last - next_game.frames).sum()


def test_the_camera_shows_the_game_that_is_played_even_with_sticky_actions():
    pictures = []
    outcomes, _ = one_game(pictures.append, id="breakout", sticky=0.25)
    assert len(pictures) == len(outcomes) and pictures[0].shape == (210, 160, 3)
    for picture, outcome in zip(pictures[1:], outcomes, strict=False):
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(grey, outcome.after.frames.shape[1:3], interpolation=cv2.INTER_AREA)
        assert abs(small - outcome.after.frames[0, ..., 0].astype(int)).max() <= 4


def test_ale_games_differ_even_where_they_need_not_repeat():
    config = EnvConfig(id="space_invaders")
    with closing(open_emulator(config, 6, 0, repeatable=False)) as emulator:
        seen = set()
        for _ in range(40):
            seen.add(len(np.unique(emulator.poll().observation.frames, axis=0)))
            emulator.act(np.zeros(6, np.int64))
    assert max(seen) > 1


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("brekout", 'Did you mean "breakout"'),
        ("SpaceInvaders", 'Did you mean "space_invaders"'),
        ("combat", "cannot play it"),
        ("gym:CartPol-v1", "CartPole"),
        ("gym:no_such_module:Thing-v0", "no_such_module"),
        ("gym:Pendulum-v1", "needs Discrete"),
    ],
)
def test_a_game_that_cannot_be_played_is_refused_with_the_reason(game, message):
    with pytest.raises(MikiriError, match=message):
        contract_of(EnvConfig(id=game))


@pytest.mark.parametrize(
    ("space", "frame", "vector"),
    [
        (spaces.Box(0, 255, (50, 60, 3), np.uint8), (36, 36, 3), 0),
        (spaces.Box(0, 255, (50, 60, 4), np.uint8), (36, 36, 3), 0),
        (spaces.Box(0, 255, (3, 50, 60), np.uint8), (36, 36, 3), 0),
        (spaces.Box(0, 255, (1, 50, 60), np.uint8), (36, 36, 1), 0),
        (spaces.Box(-1, 1, (50, 60)), (36, 36, 1), 0),
        (spaces.Box(0, 9, (7, 7, 3), np.uint8), NO_FRAME, 147),
        (spaces.Discrete(5), NO_FRAME, 5),
        (spaces.Tuple([spaces.MultiBinary(3), spaces.Box(0, 1, (20, 20, 3))]), (36, 36, 3), 3),
    ],
)
def test_gymnasium_observations_become_a_frame_and_a_vector(space, frame, vector):
    space.seed(0)
    convert = Converter(space, EnvConfig(id="gym:x", size=36, colour=True))
    frames, vectors = convert(space.sample())
    assert (frames.shape, vectors.shape) == (frame, (vector,)) == (convert.frame, (convert.vector,))
    assert (frames.dtype, vectors.dtype) == (np.uint8, np.float32)
    assert not frames.size or 110 < frames.mean() < 145


def test_evaluation_plays_each_game_once_however_long_it_lasts():
    def open_game(number):
        env = make_config("Counter", env={"options": {"length": 1 + 37 * number % 50}}).env
        return open_emulator(env, 1, number)

    games = play_episodes(open_game, lambda frames, _: (np.zeros(len(frames), int), None), 40)
    assert [game.length for game in games] == [1 + 37 * number % 50 for number in range(40)]
