import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mikiri_core.config.run import ExploreConfig, LearnerConfig
from mikiri_core.errors import MikiriError
from mikiri_learner import schedules
from mikiri_learner.batch import shuffled_batches
from mikiri_learner.optim import Optimisers
from mikiri_learner.sampler import Sample
from mikiri_learner.trainer import Trainer
from tests.makers import MANIFEST, make_chunk, make_config

CHUNKS = [make_chunk(seed=seed) for seed in range(3)]


def trained(trainer, rate=1e-3, chunks=CHUNKS, weights=(1, 1, 1)):
    trainer.train(Sample(chunks, np.float32(weights)), rate, np.random.default_rng(0))
    return trainer


def trainer_with(**tables):
    config = make_config(**tables)
    return Trainer(config, MANIFEST.model_copy(update={"network": config.network}))


def flat(network):
    return torch.cat([weight.detach().flatten() for weight in network.parameters()])


@pytest.mark.parametrize(
    "tables",
    [
        {},
        {"learner": {"optimiser": "adam"}, "dqn": {"target_updates": 2, "double_q": True}},
        {"learner": {"optimiser": "rmsprop"}, "network": {"dueling": False, "layer_norm": False}},
        {"learner": {"algo": "ac"}, "network": {"separate_critic": True}},
    ],
)
def test_a_restored_trainer_goes_on_exactly_as_the_original(tables):
    original, restored = trained(trainer_with(**tables)), trainer_with(seed=2, **tables)
    restored.restore(original.checkpoint())
    assert trained(restored).checkpoint() == trained(original).checkpoint()
    assert restored.updates == 6


@pytest.mark.parametrize(
    ("name", "kind", "eps"),
    [("adam", torch.optim.Adam, 1e-5), ("rmsprop", torch.optim.RMSprop, 1e-6)],
)
def test_an_optimiser_steps_as_pytorchs_class_does(name, kind, eps):
    ours, theirs = (trainer_with().network for _ in range(2))
    optimisers = Optimisers(ours, LearnerConfig(optimiser=name), bf16=False)
    reference = kind(theirs.parameters(), 0.01, eps=eps)
    for _ in range(3):
        for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            one.grad = other.grad = torch.randn_like(one)
        optimisers.step(0.01)
        reference.step()
    torch.testing.assert_close(flat(ours), flat(theirs))


def test_a_target_network_stands_still_until_it_is_copied():
    trainer = trainer_with(dqn={"target_updates": 6})
    first = flat(trainer.target)
    assert torch.equal(flat(trained(trainer).target), first)
    assert torch.equal(flat(trained(trainer).target), flat(trainer.average))
    assert not torch.equal(flat(trainer.target), first)


def test_a_separate_critic_learns_at_its_own_rate():
    learner = {"algo": "ac", "optimiser": "adam", "critic_rate": 5, "batch_size": 96}
    trainer = trainer_with(learner=learner, network={"separate_critic": True})
    towers = trainer.network.main, trainer.network.critic
    before = [flat(tower) for tower in towers]
    trained(trainer)
    # Adam's first step moves a weight by the rate.
    moved = [
        (flat(tower) - old).abs().max().item() for tower, old in zip(towers, before, strict=True)
    ]
    assert moved == pytest.approx([1e-3, 5e-3], rel=0.02)


def test_a_chunk_of_weight_zero_teaches_nothing():
    other = [*CHUNKS[:2], make_chunk(seed=9)]

    def outcome(chunks, weights):
        return flat(trained(trainer_with(), 1e-3, chunks, weights).network)

    assert torch.equal(outcome(CHUNKS, (1, 1, 0)), outcome(other, (1, 1, 0)))
    assert not torch.equal(outcome(CHUNKS, (1, 1, 1)), outcome(other, (1, 1, 1)))


def test_the_padding_of_a_short_chunk_teaches_nothing():
    def outcome(before):
        trainer = trainer_with(learner={"batch_size": 512})
        trainer._make_batch(before, np.random.default_rng(0))  # It leaves its frames behind.
        return flat(trained(trainer, 1e-3, [make_chunk(5)], [1]).network)

    assert torch.equal(outcome(CHUNKS[:1]), outcome(CHUNKS[1:]))


@given(st.lists(st.integers(1, 32), min_size=1, max_size=80), st.sampled_from([7, 32, 128, 512]))
def test_batches_are_whole_and_repeat_no_step_before_all_have_come(lengths, size):
    batches = shuffled_batches(np.array(lengths), size, np.random.default_rng(0))
    assert batches[0].size == size and (np.diff(batches) == 1).all()
    steps = {32 * row + t for row, length in enumerate(lengths) for t in range(length)}
    drawn = [step for step in batches.flat if step in steps][: len(steps)]
    assert len(set(drawn)) == len(drawn) >= len(steps) - size / 2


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


def test_epsilon_can_wait_and_then_start_lower():
    config = ExploreConfig(random_steps=10, start=0.5, steps=100, final=0.1)
    assert [schedules.epsilon(config, n) for n in (9, 10, 60)] == pytest.approx([1, 0.5, 0.3])


def test_the_learning_rate_is_flat_and_then_falls_over_the_last_share():
    config = LearnerConfig(learning_rate=1, decay_share=0.5)
    values = [schedules.learning_rate(config, spent) for spent in (0, 0.5, 0.75, 1.2)]
    assert values == pytest.approx([1, 1, 0.5, schedules.LOWEST_RATE_SHARE])
