import numpy as np
import pytest

from mikiri_core.config import ExploreConfig, LearnerConfig
from mikiri_core.errors import MikiriError
from mikiri_learner import schedules
from mikiri_learner.trainer import Trainer
from tests.makers import MANIFEST, make_chunk, make_config

CHUNKS = [make_chunk(seed=seed) for seed in range(3)]


def trained(trainer, rate=1e-3):
    trainer.train(CHUNKS, rate, np.random.default_rng(0))
    return trainer


@pytest.mark.parametrize("optimiser", ["muon", "adam"])
def test_a_restored_trainer_goes_on_exactly_as_the_original(optimiser):
    original = trained(Trainer(make_config(learner={"optimiser": optimiser}), MANIFEST))
    restored = Trainer(make_config(seed=2, learner={"optimiser": optimiser}), MANIFEST)
    restored.restore(original.checkpoint())
    assert trained(restored).checkpoint() == trained(original).checkpoint()
    assert restored.updates == 6


def test_the_optimiser_can_change_between_resumes():
    before = trained(Trainer(make_config(learner={"optimiser": "adam"}), MANIFEST))
    after = Trainer(make_config(learner={"optimiser": "muon"}), MANIFEST)
    after.restore(before.checkpoint())
    assert trained(after).updates == 6


def test_divergence_is_an_error_before_anything_can_be_published():
    with pytest.raises(MikiriError, match="diverged"):
        trained(Trainer(make_config(), MANIFEST), rate=1e30)


def test_epsilon_follows_absolute_steps():
    config = ExploreConfig(steps=100, final=0.1)
    values = [schedules.epsilon(config, steps) for steps in (0, 50, 100, 10**9)]
    assert values == pytest.approx([1, 0.55, 0.1, 0.1])


def test_the_learning_rate_is_flat_and_then_falls_over_the_last_share():
    config = LearnerConfig(learning_rate=1, decay_share=0.5)
    values = [schedules.learning_rate(config, spent) for spent in (0, 0.5, 0.75, 1.2)]
    assert values == pytest.approx([1, 1, 0.5, schedules.LOWEST_RATE_SHARE])
