"""The duel is hard for the stated reasons: it takes memory, and both hands at once."""

import statistics
from itertools import product
from random import Random

import numpy as np
import pygame
import pytest

from benchmarks.windowless import Arena
from mikiri import profiles
from mikiri_actors.arena.canvas import HEIGHT, WIDTH, Canvas
from mikiri_actors.arena.duel import rules, scene
from mikiri_actors.arena.duel.fight import Doing, Duel, InputLag
from mikiri_actors.arena.fight import Result
from mikiri_actors.arena.rules import Control
from tests.actors.arena import duellists
from tests.actors.arena.duellists import ACTIONS, MOVES, habit
from tests.actors.arena.players import fight_out


def win_rate(players):
    fights = (fight_out(player, "duel", seed) for seed, player in enumerate(players))
    return statistics.mean(fight.result is Result.VICTORY for fight in fights)


def test_the_true_state_200_ms_late_wins():
    assert win_rate(duellists.Late(12) for _ in range(20)) >= 0.9


@pytest.mark.parametrize("eagerness", [0.3, 0.5, 1])
def test_the_last_four_steps_are_not_enough(eagerness):
    assert 0 < win_rate(duellists.forgetful(eagerness, seed) for seed in range(30)) < 0.5


def test_one_group_at_a_time_is_not_enough():
    assert win_rate(duellists.one_group_at_a_time() for _ in range(20)) < 0.5


def test_random_play_and_fixed_habits_lose():
    assert win_rate(map(duellists.at_random, range(30))) == 0
    choices = list(product(ACTIONS, MOVES))
    assert win_rate(habit([each], every) for each in choices for every in (1, 4)) == 0
    then_attack = ([each, (Control.ATTACK, Control.FORWARD)] for each in choices)
    assert win_rate(habit(pair, every) for pair in then_attack for every in (1, 4)) == 0


def test_inputs_arrive_late_in_order_and_none_is_lost():
    lag, sent, arrived = InputLag(Random(0)), [], []
    for now in range(600):
        keys = (
            {[Control.ATTACK, Control.GUARD][now // 6 % 2]} if not now % 6 and now < 590 else set()
        )
        sent += [(now, key) for key in keys]
        arrived += [(now, key) for key in lag.delay(now, keys, keys)[0]]
    assert [key for _, key in arrived] == [key for _, key in sent]
    lags = {then - now for (now, _), (then, _) in zip(sent, arrived, strict=True)}
    assert (min(lags), max(lags)) == rules.LAG_TICKS


def test_flasks_heal_and_run_out():
    duel = Duel(Random(0))
    duel.player.health = 10
    duel.foe.begin(Doing.RECOVER, 10_000)
    for _ in range(5 * rules.HEAL_TICKS):
        duel.tick({Control.HEAL}, {Control.HEAL})
    assert (duel.flasks, duel.player.health) == (0, 10 + rules.FLASKS * rules.HEAL)


def test_the_foe_and_its_blade_take_at_most_a_quarter_of_the_view():
    _, top, _, bottom = profiles.load("duel").view
    heights, surface = [], pygame.Surface((WIDTH, HEIGHT))

    def measure(duel):
        if not duel.ticks % 3:
            canvas, camera = Canvas(surface), scene.projection(duel)
            scene.draw_figure(canvas, camera, duel.foe, duel.pose, (0, 0, 0), 1)
            heights.append(canvas.touched[0].unionall(canvas.touched).height)
        return player(duel)

    for player in (duellists.Late(), habit([(None, Control.FORWARD)], 1)):  # noqa: B007
        fight_out(measure, "duel", 0)
    assert 0.15 < max(heights) / HEIGHT / (bottom - top) <= 0.25


def test_its_profile_reads_the_bars_over_the_moving_ground():
    env, rng, is_over = Arena("duel"), np.random.default_rng(0), False
    env.reset(seed=0)
    while not is_over:
        seen, _, is_over, _, info = env.step(rng.integers(5, size=2))
        if not env.game.fight.result:
            truth = [env.game.fight.bars[name] for name in profiles.load("duel").bars]
            np.testing.assert_allclose(seen["vector"][:6], np.c_[truth, [1] * 3].ravel(), atol=0.01)
    assert info == {"end": "death"}
