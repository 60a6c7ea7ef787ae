"""The arena is worth learning only if watching wins and blind play loses."""

import itertools
import statistics

import pytest

from mikiri_actors.arena.fight import Result
from mikiri_actors.arena.rules import TICKS_PER_SECOND, Control
from tests.actors.arena.players import (
    MOVES,
    at_random,
    cycling,
    fight_out,
    holding,
    reacting,
    tapping,
)

pytestmark = pytest.mark.parametrize("mode", ["boss", "enemies"])

PERIODS = [3, 6, 12, 15, 18, 30, 60]


def win_rate(players, mode):
    fights = (fight_out(player, mode, seed) for seed, player in enumerate(players))
    return statistics.mean(fight.result is Result.VICTORY for fight in fights)


@pytest.mark.parametrize(("period", "lag"), [(6, 6), (3, 3)])
def test_a_late_and_sloppy_player_who_answers_flares_wins(mode, period, lag):
    assert win_rate((reacting(seed, period, lag, slips=0.1) for seed in range(30)), mode) >= 0.9


def test_a_won_fight_lasts_15_to_30_seconds(mode):
    fights = [fight_out(reacting(seed, slips=0.1), mode, seed) for seed in range(10)]
    assert 15 < statistics.mean(fight.ticks for fight in fights) / TICKS_PER_SECOND < 30


@pytest.mark.parametrize("period", [3, 6])
def test_random_play_loses(mode, period):
    assert win_rate((at_random(seed, period) for seed in range(40)), mode) < 0.05


@pytest.mark.parametrize("control", MOVES)
def test_one_key_loses_whether_mashed_or_held(mode, control):
    players = [holding(control), *(cycling([control], period) for period in PERIODS)]
    assert win_rate(players, mode) == 0


@pytest.mark.parametrize("pair", list(itertools.combinations(MOVES, 2)), ids="-".join)
def test_two_keys_in_turn_lose(mode, pair):
    players = [cycling(pair, period, hold) for period in PERIODS for hold in (2, period)]
    assert win_rate(players, mode) < 0.05


def test_a_fight_ends_even_for_a_player_who_only_dodges(mode):
    dodger = tapping(lambda fight: Control.DODGE if fight.foe.flaring else None, period=6)
    assert fight_out(dodger, mode, seed=0).result is Result.VICTORY
