from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mikiri_core.chunk import ChosenBy
from mikiri_core.config.run import ExploreConfig, LearnerConfig
from mikiri_core.errors import MikiriError
from mikiri_learner import schedules
from mikiri_learner.batch import shuffled_minibatches, span_length
from mikiri_learner.optim import Optimisers
from tests.learner.rounds import CHUNKS, flat, trained, trainer_with
from tests.makers import make_chunk, make_network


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
    ours, theirs = (make_network() for _ in range(2))
    optimisers = Optimisers(ours, LearnerConfig(optimiser=name), bf16=False)
    reference = kind(theirs.parameters(), 0.01, eps=eps)
    for _ in range(3):
        for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            one.grad = other.grad = torch.randn_like(one)
        optimisers.step(torch.tensor(0.01))
        reference.step()
    torch.testing.assert_close(flat(ours), flat(theirs))


def test_a_target_network_stands_still_until_it_is_copied():
    trainer = trainer_with(dqn={"target_updates": 6})
    first = flat(trainer.algorithm.target)
    assert torch.equal(flat(trained(trainer).algorithm.target), first)
    assert torch.equal(flat(trained(trainer).algorithm.target), flat(trainer.algorithm.average))
    assert not torch.equal(flat(trainer.algorithm.target), first)


def test_a_separate_critic_learns_at_its_own_rate():
    learner = {"algo": "ac", "optimiser": "adam", "critic_rate": 5, "batch_size": 96}
    trainer = trainer_with(learner=learner, network={"separate_critic": True})
    towers = trainer.algorithm.online.main, trainer.algorithm.online.critic
    before = [flat(tower) for tower in towers]
    trained(trainer)
    # Adam's first step moves a weight by the rate.
    moved = [
        (flat(tower) - old).abs().max().item() for tower, old in zip(towers, before, strict=True)
    ]
    assert moved == pytest.approx([1e-3, 5e-3], rel=0.02)


@pytest.mark.parametrize("optimiser", ["muon", "adam"])
def test_the_heads_learn_at_their_share_of_the_rate(optimiser):
    trainer = trainer_with(learner={"optimiser": optimiser, "head_rate": 0.2, "batch_size": 96})
    parts = trainer.algorithm.online.main.heads, trainer.algorithm.online.main.norm
    before = [flat(part) for part in parts]
    trained(trainer)
    moved = [(flat(part) - old).abs().max().item() for part, old in zip(parts, before, strict=True)]
    assert moved == pytest.approx([2e-4, 1e-3], rel=0.05)


def test_a_chunk_of_no_importance_teaches_nothing():
    other = [*CHUNKS[:2], make_chunk(seed=9)]

    def outcome(chunks, importance):
        return flat(trained(trainer_with(), 1e-3, chunks, importance).algorithm.online)

    assert torch.equal(outcome(CHUNKS, (1, 1, 0)), outcome(other, (1, 1, 0)))
    assert not torch.equal(outcome(CHUNKS, (1, 1, 1)), outcome(other, (1, 1, 1)))


@pytest.mark.parametrize(("pays", "teaches"), [(1, False), (0, True)])
def test_steps_that_lack_a_term_teach_no_value_if_it_pays(pays, teaches):
    chunks = [replace(chunk, unknown_terms=("y",)) for chunk in CHUNKS]
    assert bool(trained(trainer_with(), chunks=chunks, rewards=(1, pays)).loss) == teaches


def test_only_a_persons_choices_are_copied():
    def loss(chooser, **learner):
        chunks = [make_chunk(chosen_by=np.full((32, 1), chooser, np.uint8))]
        return trained(trainer_with(learner=learner), chunks=chunks).loss

    assert loss(ChosenBy.AGENT) == loss(ChosenBy.PERSON, imitation_weight=0) < loss(ChosenBy.PERSON)


def test_the_padding_of_a_short_chunk_teaches_nothing():
    def outcome(before):
        trainer = trainer_with(learner={"batch_size": 512})
        trainer.buffer.add(0, before[0])  # The short one takes over its slot.
        return flat(trained(trainer, 1e-3, [make_chunk(5)], [1]).algorithm.online)

    assert torch.equal(outcome(CHUNKS[:1]), outcome(CHUNKS[1:]))


@given(st.lists(st.integers(1, 32), min_size=1, max_size=80), st.sampled_from([7, 32, 128, 512]))
def test_batches_are_whole_and_repeat_no_step_before_all_have_come(lengths, size):
    span, rng = span_length(size, has_memory=False), np.random.default_rng(0)
    batches = shuffled_minibatches(np.array(lengths), size, span, rng)
    assert batches.shape == shuffled_minibatches(np.full(len(lengths), 32), size, span, rng).shape
    assert batches[0].size == size and (np.diff(batches) == 1).all()
    steps = {32 * row + t for row, length in enumerate(lengths) for t in range(length)}
    drawn = [step for step in batches.flat if step in steps][: len(steps)]
    assert len(set(drawn)) == len(drawn) >= len(steps) - size / 2


def test_the_optimiser_can_change_between_resumes():
    before = trained(trainer_with(learner={"optimiser": "adam"}))
    after = trainer_with(learner={"optimiser": "muon"})
    after.restore(before.checkpoint())
    assert trained(after).updates == 6


def test_divergence_is_an_error_before_anything_can_be_published():
    with pytest.raises(MikiriError, match="diverged"):
        trained(trainer_with(), rate=1e30)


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
