import numpy as np
import pytest

from mikiri_learner.reward_scale import RewardScale
from tests.makers import make_chunk


def scale_after(*rewards, setting="auto"):
    scale = RewardScale(setting, [1, 0])
    for reward in rewards:
        scale.note(make_chunk(1, rewards=np.float32([[reward, 1e9]])))
    return scale.factor


@pytest.mark.parametrize(("reward", "factor"), [(0, 1), (1, 1), (-5, 1), (1e-4, 1e4), (-2e6, 1e-6)])
def test_only_rewards_far_from_1_are_scaled(reward, factor):
    assert scale_after(*[reward] * 5) == pytest.approx(factor)


def test_one_absurd_reward_changes_nothing_and_a_number_overrides_it_all():
    assert scale_after(1, 1, 1, 1e11, 1) == 1
    assert scale_after(1e-4, 1e-4, 1e-4, setting=2.0) == 2
