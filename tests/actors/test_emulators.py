import multiprocessing
from contextlib import closing

import cv2
import numpy as np
import pytest

from mikiri_actors.envs.emulators import open_emulator, spec_of
from mikiri_actors.episodes import play_episodes
from mikiri_core.chunk import End
from mikiri_core.config.run import EnvConfig
from mikiri_core.errors import MikiriError
from mikiri_learner.algorithms import make_policy
from tests.makers import make_config, make_manifest


def one_game(camera=None, **settings):
    """Each outcome of a game of random play, and the first observation of the next."""
    env = open_emulator(EnvConfig(**settings), 1, seed=5, camera=camera)
    rng, outcomes = np.random.default_rng(0), []
    env.poll()
    while not (outcomes and outcomes[-1].endings):
        env.act(rng.integers(len(env.spec.choices), size=(1, 1)))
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
    before, last = (outcome.after.images[0].astype(int) for outcome in outcomes[-2:])
    assert 3 * abs(last - before).sum() < abs(last - next_game.images[0]).sum()


def test_the_camera_shows_the_game_that_is_played_even_with_sticky_actions():
    pictures = []
    outcomes, _ = one_game(pictures.append, id="breakout", sticky=0.25)
    assert len(pictures) == len(outcomes) and pictures[0].shape == (210, 160, 3)
    for picture, outcome in zip(pictures[1:], outcomes, strict=False):
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(grey, outcome.after.images[0].shape[1:3], interpolation=cv2.INTER_AREA)
        assert abs(small - outcome.after.images[0][0, ..., 0].astype(int)).max() <= 4


def test_ale_games_differ_even_where_they_need_not_repeat():
    config = EnvConfig(id="space_invaders")
    with closing(open_emulator(config, 6, 0, repeatable=False)) as emulator:
        seen = set()
        for _ in range(40):
            seen.add(len(np.unique(emulator.poll().observation.images[0], axis=0)))
            emulator.act(np.zeros((6, 1), np.int64))
    assert max(seen) > 1


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("brekout", 'Did you mean "breakout"'),
        ("SpaceInvaders", 'Did you mean "space_invaders"'),
        ("combat", "cannot play it"),
        ("gym:CartPol-v1", "CartPole"),
        ("gym:no_such_module:Thing-v0", "no_such_module"),
    ],
)
def test_a_game_that_cannot_be_played_is_refused_with_the_reason(game, message):
    with pytest.raises(MikiriError, match=message):
        spec_of(EnvConfig(id=game))


def test_a_ball_is_served_even_where_a_sticky_action_swallows_fire():
    settings = {"sticky": 0.75, "serve": True, "actions": ("noop", "left", "right")}
    outcomes, _ = one_game(id="breakout", max_steps=4000, **settings)
    assert outcomes[-1].endings[0].end == End.TERMINAL


def test_evaluation_plays_each_game_once_however_long_it_lasts():
    def open_game(number):
        env = make_config("Counter", env={"options": {"length": 1 + 37 * number % 50}}).env
        return open_emulator(env, 1, number)

    games = play_episodes(open_game, make_policy(make_manifest(open_game(0).spec), "fp32", 0), 40)
    assert [game.length for game in games] == [1 + 37 * number % 50 for number in range(40)]


def test_environments_in_subprocesses_play_as_they_do_in_this_one():
    def play(subprocesses):
        settings = {"subprocesses": subprocesses, "options": {"length": 3}}
        with closing(open_emulator(make_config("Counter", env=settings).env, 2, 0)) as env:
            assert len(multiprocessing.active_children()) == 2 * subprocesses
            return [(env.poll(), env.act(np.array([[step % 4], [1]])))[0] for step in range(8)]

    np.testing.assert_equal(play(True), play(False))


def test_an_info_that_cannot_be_batched_is_no_trouble_and_its_end_names_the_ending():
    with closing(open_emulator(make_config("Chatty").env, 2, 0)) as env:
        steps = [(env.poll(), env.act(np.array([[0], [1]])))[0] for _ in range(11)]
    assert [ending.cause for ending in steps[-1].outcome.endings] == ["terminal", "tired"]
