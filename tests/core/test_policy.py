import numpy as np
import pytest
import torch

from mikiri_core.chunk import WeightsVersion
from mikiri_core.policy import Policy
from mikiri_core.spec import Observation
from mikiri_learner.algorithms import algorithm_of, make_policy
from tests.core.test_network import unrolled
from tests.makers import MANIFEST, RICH, make_chunk, make_manifest, make_network, make_spec, packed
from tests.replaying import Traced

VERSION = WeightsVersion(3, 9)


def test_a_policy_plays_the_best_action_of_the_weights_that_it_loaded():
    network, chunk = make_network(), make_chunk()
    chunk.images[0][:2], chunk.readings[:2] = chunk.images[0][2], chunk.readings[2]
    network.main.heads["q"].bias.data -= unrolled(network, chunk)["q"].detach().mean((0, 1))
    policy = make_policy(MANIFEST, "fp32", seed=0)
    policy.load(packed(network, 0.0, VERSION))
    actions = [
        policy.act(
            Observation((frame[None],), readings[None]), [[0]], np.array([not t])
        ).actions.item()
        for t, (frame, readings) in enumerate(
            zip(chunk.images[0][2:], chunk.readings[2:], strict=True)
        )
    ]
    assert actions == unrolled(network, chunk)["q"][:, 0].argmax(1).tolist()
    assert set(actions) == {0, 1} and policy.version == VERSION


@pytest.mark.parametrize(
    ("algo", "mask", "chances"),
    [
        ("dqn", None, [0.1, 0.8, 0.1]),
        ("dqn", [True, False, True], [0.15, 0, 0.85]),
        ("ac", None, [0.17, 0.52, 0.31]),
        ("ac", [True, False, True], [0.325, 0, 0.675]),
    ],
)
def test_each_choice_is_made_as_often_as_its_log_probability_says(algo, mask, chances):
    spec, count = make_spec(readings={"x": 1}, actions={"one": "a", "three": "abc"}), 30_000
    policy = make_policy(make_manifest(spec, algo), "fp32", seed=0)
    head = next(iter(policy.network.main.heads.values()))
    head.weight.zero_()
    head.bias.copy_(torch.tensor([1.0, 1, 6, 3]).log() + 50)
    policy.epsilon = 0.3
    masks = mask and np.tile([True, *mask], (count, 1))
    seen = Observation((), np.zeros((count, 1), np.float32), masks)
    actions, log_probs, _ = policy.act(seen, np.zeros((count, 2), int), np.ones(count, bool))
    assert not actions[:, 0].any() and np.abs(log_probs[:, 0]).max() < 1e-6
    np.testing.assert_allclose(np.bincount(actions[:, 1]) / count, chances, atol=0.01)
    np.testing.assert_allclose(np.exp(log_probs[:, 1]), np.take(chances, actions[:, 1]), rtol=1e-3)


@pytest.mark.parametrize(
    ("values", "mask", "in_training", "in_play"),
    [
        ([0, 0, 0], [1, 1, 1], [0.05, 0.9, 0.05], 1),
        ([0.02, 0, 0], [1, 1, 1], [0.28, 0.682, 0.038], 1),
        ([0, 0, 0.1], [1, 1, 1], [0, 0.001, 0.999], 2),
        ([0.01, 0, 0], [1, 0, 1], [0.731, 0, 0.269], 0),
    ],
)
def test_inertia_keeps_a_choice_until_another_is_clearly_better(values, mask, in_training, in_play):
    spec, count = make_spec(readings={"x": 1}, actions={"one": "a", "three": "abc"}), 20_000
    policy = make_policy(make_manifest(spec, temperature=0.01, inertia=True), "fp32", seed=0)
    policy.network.main.heads["q"].weight.zero_()
    policy.network.main.heads["q"].bias.copy_(torch.tensor([0.0, *values]))
    masks = np.tile(np.array([1, *mask], bool), (count, 1))
    seen = Observation((), np.zeros((count, 1), np.float32), masks)
    step, policy.epsilon = (seen, np.tile([0, 1], (count, 1)), np.ones(count, bool)), 0
    assert (policy.act(*step).actions == [0, in_play]).all()
    policy.load(packed(policy.network, 0.0, VERSION))
    shares = np.bincount(policy.act(*step).actions[:, 1], minlength=3) / count
    np.testing.assert_allclose(shares, in_training, atol=0.01)


def observations(count, seed):
    chunk = make_chunk(count, seed=seed, spec=RICH)
    mask = np.random.default_rng(seed).random((count, 5)) < 0.6
    mask[:, [0, 3]] = True
    return Observation(tuple(each[:count] for each in chunk.images), chunk.readings[:count], mask)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("algo", ["dqn", "ac"])
def test_a_traced_policy_replays_with_new_observations_weights_and_epsilon(algo, precision):
    manifest = make_manifest(RICH, algo, memory=True, temperature=0.05, inertia=algo == "dqn")
    eager = make_policy(manifest, precision, 0)
    traced = Policy(manifest, algorithm_of(manifest), precision, 0, capture=Traced)
    previous = np.zeros((6, 2), int)
    for step, epsilon in enumerate([1, 0.9, 0, 0.5, 0.1, 0.7]):
        weights = packed(make_network(manifest, seed=step), epsilon, VERSION)
        is_first = np.arange(6) % (step + 1) == 0
        for policy in (eager, traced):
            policy.load(weights)
        ours, theirs = (p.act(observations(6, step), previous, is_first) for p in (traced, eager))
        np.testing.assert_equal(ours, theirs)
        previous = ours.actions
    assert traced._step.replays == 5 and ours.state.any()


def test_environments_that_are_kept_go_on_as_they_would_have():
    manifest, previous = make_manifest(RICH, memory=True), np.zeros((3, 2), int)
    whole, cut = (make_policy(manifest, "fp32", 0) for _ in range(2))
    cut.network.load(whole.network.arrays())
    for policy in (whole, cut):
        policy.act(observations(3, 0), previous, np.ones(3, bool))
    cut.keep([2, 0])
    for seed in (1, 2):
        images, readings, _ = seen = observations(3, seed)
        state = whole.act(seen, previous, np.zeros(3, bool)).state
        kept = Observation(tuple(each[[2, 0]] for each in images), readings[[2, 0]])
        ours = cut.act(kept, previous[:2], np.zeros(2, bool)).state
        np.testing.assert_allclose(ours, state[[2, 0]], atol=1e-5)
