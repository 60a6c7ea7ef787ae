import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikiri_actors.screen.clock import Clock
from mikiri_actors.screen.episode.rewards import CountRewardTerm, RewardTerm


def losses(readings, refills=False):
    term = RewardTerm(refills)
    return [term.lost(reading) for reading in readings]


def test_a_bar_that_vanishes_makes_no_reward_and_its_real_loss_is_paid_when_it_returns():
    assert losses([None, 0.8, None, None, 0.7]) == pytest.approx([0, 0, 0, 0, 0.1])


def test_a_boss_bar_that_refills_is_a_deathblow_and_not_healing():
    readings = [0.3, 0.2, 1.0, 0.98, 0.9]
    assert losses(readings, refills=True) == pytest.approx([0, 0.1, 0, 0.22, 0.08])
    assert losses(readings, refills=False) == pytest.approx([0, 0.1, 0, -0.78, 0.08])


@pytest.mark.parametrize("misread", [0.0, 1.0])
def test_one_misread_frame_makes_no_reward(misread):
    assert losses([0.5, misread, 0.5, misread, 0.5], refills=True) == [0] * 5


def test_to_come_back_from_the_dead_is_no_healing():
    term = RewardTerm(refills=False, revives=True)
    readings = [0.1, 0, 0, 0.2, 0.5, 0.5, 0.4, *[0.4] * 20, 0.6]
    lost = [term.lost(reading) for reading in readings]
    assert lost == pytest.approx([0, 0.1, 0, 0, 0, 0, 0.1, *[0] * 20, -0.2])


def test_a_heavy_blow_is_paid_one_tick_late():
    assert losses([1.0, 0.4, 0.4]) == pytest.approx([0, 0, 0.6])


@given(st.lists(st.none() | st.floats(0, 1)))
def test_however_a_reading_flickers_the_rewards_sum_to_the_real_loss(middle):
    assert sum(losses([0.9, *middle, 0.4, 0.4])) == pytest.approx(0.5)


def test_one_misread_score_pays_nothing_and_true_gains_still_do():
    term = CountRewardTerm("gains")
    assert [term.counted(reading) for reading in (10, 910, 10, 20, 30, 30)] == [0, 0, 0, 0, 10, 10]


def test_the_clock_keeps_to_its_grid_and_skips_what_it_missed():
    clock = Clock(0.1)
    taken = [clock.take(at) for at in (5.0, 5.05, 5.13, 5.19, 5.21, 5.55, 5.58, 5.61)]
    assert taken == [1, 0, 1, 0, 1, 3, 0, 1]
    assert (clock.ticks, clock.missed) == (7, 2)
