"""Each algorithm's targets and losses, against slow twins that take one number at a time."""

import math
import subprocess
import sys

import numpy as np
import pytest
import torch

import mikiri
from mikiri_core.chunk import ChosenBy, End
from mikiri_core.config.schema import Table
from mikiri_core.spec import Head
from mikiri_learner.algorithms import ALGORITHMS
from mikiri_learner.algorithms.base import Algorithm, masked, taken
from mikiri_learner.batch import Steps
from mikiri_learner.returns import squash, unsquash
from tests.learner.literal import literal_lambda_return, literal_log_softmax, literal_vtrace
from tests.learner.rounds import batch_of, trainer_with
from tests.makers import RICH, SMALL, make_chunk, rich_chunk, toy_id

CHUNKS = [rich_chunk(32, End.FULL, 1), rich_chunk(7, End.TERMINAL, 2), rich_chunk(1, End.CUT, 3)]
STEPS = [(row, t) for row, chunk in enumerate(CHUNKS) for t in range(len(chunk))]
GAMMA, LAMBDA, REWARDS, GROUPS = 0.9, 0.7, (1.0, -2.0), (0, 1)


def made_up(head, seed):
    """A network's outputs. The third choice of the second group is padding."""
    generator = torch.Generator().manual_seed(seed)
    shapes = {head: (3, 33, 2, 3), "value": (3, 33, 1)}
    return {name: torch.randn(shape, generator=generator) for name, shape in shapes.items()}


def allowed(outputs, head, row, t, group):
    """The numbers of the choices that the mask allows, by choice."""
    first, size = RICH.first_choices[group], len(RICH.actions[group].choices)
    mask = CHUNKS[row].masks[t, first : first + size]
    return {n: outputs[head][row, t, group, n].item() for n in range(size) if mask[n]}


def rewards_and_discounts(chunk, clip):
    sums = [float(x * REWARDS[0] + y * REWARDS[1]) for x, y in chunk.rewards]
    r = [
        (min(1, max(-1, each)) if clip else each) - 3 * lost
        for each, lost in zip(sums, chunk.life_lost, strict=True)
    ]
    discount = [0 if lost else GAMMA for lost in chunk.life_lost]
    discount[-1] *= chunk.end != End.TERMINAL
    return r, discount


def scales(clip):
    """From returns to the scale that is learned, and back."""
    if clip:
        return float, float
    return (
        lambda x, f=f: f(torch.tensor(float(x), dtype=torch.float64)).item()
        for f in (squash, unsquash)
    )


def set_up(algo, clip=True, **own):
    learner = {"algo": algo, "clip_rewards": clip, "trace_decay": LAMBDA, "life_penalty": 3}
    trainer = trainer_with(RICH, learner=learner, **{algo: own})
    return trainer.algorithm, batch_of(trainer, CHUNKS, GAMMA, REWARDS)


def at_steps(batch, *tables):
    at = tuple(torch.tensor(STEPS).T)
    picked = ({name: tensor[at] for name, tensor in table.items()} for table in tables)
    return Steps(*(field[at] for field in batch.steps)), *picked


def free_groups(row, t):
    return [group for group in GROUPS if CHUNKS[row].chosen_by[t, group] != ChosenBy.NOBODY]


@pytest.mark.parametrize("normalise", [True, False])
@pytest.mark.parametrize("clip", [True, False])
def test_actor_critics_targets_equal_their_slow_twin(clip, normalise):
    algorithm, batch = set_up("ac", clip, normalise=normalise, value_weight=0.5)
    outputs, (learned, raw) = made_up("policy", 0), scales(clip)
    values, advantages, errors = [], [], []
    for row, chunk in enumerate(CHUNKS):
        r, discount = rewards_and_discounts(chunk, clip)
        v = [raw(outputs["value"][row, t, 0]) for t in range(len(chunk) + 1)]
        ratio = [
            math.prod(
                math.exp(literal_log_softmax(allowed(outputs, "policy", row, t, g))[action[g]])
                / math.exp(chunk.log_probs[t, g])
                for g in free_groups(row, t)
            )
            for t, action in enumerate(chunk.actions)
        ]
        vs = [literal_vtrace(v[t:], r[t:], discount[t:], ratio[t:], LAMBDA) for t in range(len(v))]
        for t in range(len(chunk)):
            after = LAMBDA * vs[t + 1] + (1 - LAMBDA) * v[t + 1]
            advantages.append(min(1, ratio[t]) * (r[t] + discount[t] * after - v[t]))
            values.append(learned(vs[t]))
            errors.append(values[-1] - learned(v[t]))

    def spread(xs):
        return math.sqrt(sum(x * x for x in xs) / len(xs)) + 0.01 if normalise else 1

    _, fast = at_steps(batch, algorithm.targets(outputs, batch))
    assert fast["value"].tolist() == pytest.approx(values, abs=1e-4)
    assert fast["error"].tolist() == pytest.approx(
        [a / spread(advantages) for a in advantages], abs=1e-4
    )
    assert fast["value_scale"].tolist() == pytest.approx(
        [0.5 / spread(errors)] * len(STEPS), rel=1e-4
    )


def test_actor_critics_losses_equal_their_slow_twin():
    algorithm, batch = set_up("ac", kl_weight=2, entropy=0.3)
    before, now = made_up("policy", 0), made_up("policy", 1)
    now["policy"] *= 3  # So that some ratios pass their cap.
    steps, outputs, targets = at_steps(batch, now, algorithm.targets(before, batch))
    losses, copying, ratios = [], [], []
    for number, (row, t) in enumerate(STEPS):
        action, free = CHUNKS[row].actions[t], free_groups(row, t)
        old, new = (
            [literal_log_softmax(allowed(each, "policy", row, t, g)) for g in GROUPS]
            for each in (before, now)
        )
        ratios.append(math.prod(math.exp(new[g][action[g]] - old[g][action[g]]) for g in free))
        kl = sum(math.exp(old[g][c]) * (old[g][c] - new[g][c]) for g in free for c in old[g])
        entropy = -sum(math.exp(new[g][c]) * new[g][c] for g in free for c in new[g])
        value, advantage, scale = (
            targets[n][number].item() for n in ("value", "error", "value_scale")
        )
        critic = scale * (now["value"][row, t, 0].item() - value) ** 2
        losses.append(-min(ratios[-1], math.exp(2)) * advantage + 2 * kl - 0.3 * entropy + critic)
        copying.append([-new[g][action[g]] for g in GROUPS])
    assert max(ratios) > math.exp(2)
    np.testing.assert_allclose(algorithm.losses(outputs, steps, targets), losses, atol=1e-4)
    np.testing.assert_allclose(algorithm.imitation_losses(outputs, steps), copying, atol=1e-4)


@pytest.mark.parametrize("clip", [True, False])
def test_dqns_targets_and_losses_equal_their_slow_twin(clip):
    algorithm, batch = set_up("dqn", clip, action_gap=0.4)
    before, now, (learned, raw) = made_up("q", 0), made_up("q", 1), scales(clip)

    def q(outputs, row, t, action=None):
        groups = [allowed(outputs, "q", row, t, g) for g in GROUPS]
        parts = [
            max(each.values()) if action is None else each[action[g]]
            for g, each in enumerate(groups)
        ]
        return outputs["value"][row, t, 0].item() + sum(parts)

    slow, losses, copying = [], [], []
    for row, t in STEPS:
        (r, discount), action = rewards_and_discounts(CHUNKS[row], clip), CHUNKS[row].actions[t]
        v = [raw(q(before, row, later)) for later in range(t + 1, len(r) + 1)]
        gap = q(before, row, t) - q(before, row, t, action)
        slow.append(
            learned(literal_lambda_return(r[t:], discount[t:], v, LAMBDA)) - 0.4 * min(gap, 1)
        )
        losses.append((q(now, row, t, action) - slow[-1]) ** 2)
        sharp = [{c: x / 0.05 for c, x in allowed(now, "q", row, t, g).items()} for g in GROUPS]
        copying.append([-0.05 * literal_log_softmax(sharp[g])[action[g]] for g in GROUPS])

    steps, outputs, targets = at_steps(batch, now, algorithm.targets(before, batch))
    np.testing.assert_allclose(targets["q"], slow, atol=1e-4)
    np.testing.assert_allclose(algorithm.losses(outputs, steps, targets), losses, atol=1e-3)
    np.testing.assert_allclose(algorithm.imitation_losses(outputs, steps), copying, atol=1e-4)


def dqn_targets(chunks, q=(10.0, 10.0), online=(0.0, 0.0), gamma=0.9, dqn=(), **learner):
    trainer = trainer_with(learner=learner, dqn=dict(dqn), network={"dueling": False})
    head = trainer.algorithm.online.requires_grad_(False).main.heads["q"]
    head.weight[:], head.bias[:] = 0, torch.tensor(online)
    outputs = {"q": torch.tensor(q).expand(len(chunks), 33, 1, 2)}
    return trainer.algorithm.targets(outputs, batch_of(trainer, chunks, gamma))["q"]


def quiet_chunk(steps, end, **fields):
    return make_chunk(steps, end, rewards=np.zeros((steps, 2), np.float32), **fields)


def test_with_inertia_a_state_is_worth_what_the_agent_would_do_there():
    trainer = trainer_with(
        network={"dueling": False, "temperature": 0.5, "inertia": True}, dqn={"action_gap": 0}
    )
    head = trainer.algorithm.online.requires_grad_(False).main.heads["q"]
    head.weight[:], head.bias[:] = 0, torch.tensor([1.0, 2.0])
    chunks = [quiet_chunk(1, End.CUT, actions=np.int32([[a]])) for a in (0, 1)]
    batch = batch_of(trainer, chunks, gamma=1)
    targets = trainer.algorithm.targets(batch.unroll(trainer.algorithm.online)[0], batch)
    odds = np.exp(2) * np.array([1 / 9, 9])  # Of the better choice, after each.
    np.testing.assert_allclose(targets["q"][:, 0], 1 + odds / (1 + odds), rtol=1e-5)


def test_with_a_temperature_the_gap_is_to_what_the_agent_would_do():
    trainer = trainer_with(network={"dueling": False, "temperature": 0.5}, dqn={"action_gap": 0.8})
    chunks = [quiet_chunk(1, End.CUT, actions=np.int32([[a]])) for a in (0, 1)]
    outputs = {"q": torch.tensor([1.0, 2.0]).expand(2, 33, 1, 2)}
    targets = trainer.algorithm.targets(outputs, batch_of(trainer, chunks, gamma=1))
    usual = 1 + 1 / (1 + np.exp(-2))
    np.testing.assert_allclose(targets["q"][:, 0], usual - 0.8 * (usual - [1, 2]), rtol=1e-5)


def test_a_time_out_bootstraps_and_a_death_does_not():
    ends = End.TERMINAL, End.TIMEOUT, End.CUT, End.FULL
    targets = dqn_targets([quiet_chunk(5, end) for end in ends])
    assert targets[:, 4].tolist() == pytest.approx([0, 9, 9, 9])


@pytest.mark.parametrize(("ends_return", "expected"), [(True, 0), (False, 9)])
def test_whether_a_lost_life_ends_the_return_is_the_learners_choice(ends_return, expected):
    chunk = quiet_chunk(3, End.FULL, life_lost=np.array([False, True, False]))
    targets = dqn_targets([chunk], trace_decay=0, life_ends_return=ends_return)
    assert targets[0, :3].tolist() == pytest.approx([9, expected, 9])


def test_a_life_penalty_is_not_clipped():
    chunk = quiet_chunk(3, End.TERMINAL, life_lost=np.array([True, False, True]))
    assert dqn_targets([chunk], gamma=0, life_penalty=10)[0, :3].tolist() == [-10, 0, -10]


@pytest.mark.parametrize(("double", "expected"), [(False, 7), (True, 3)])
def test_double_q_values_the_action_that_the_trained_weights_pick(double, expected):
    settings = {"double_q": double, "action_gap": 0}
    targets = dqn_targets([quiet_chunk(1, End.CUT)], (3.0, 7.0), (9.0, 1.0), 1, settings)
    assert targets[0, 0] == expected


class Bandit(Algorithm):
    """Predicts each choice's next reward, times a setting, and takes the best."""

    class Settings(Table):
        scale: float = 1

    is_stochastic = False

    @staticmethod
    def heads(config):
        return {"reward": Head("choices")}

    @staticmethod
    def preferences(outputs):
        return outputs["reward"]

    @staticmethod
    def probabilities(preferences, mask):
        return masked(1000 * preferences, mask).softmax(-1)

    def targets(self, outputs, batch):
        target = self.settings.scale * batch.steps.r_t
        return {"reward": target, "error": target}

    def losses(self, outputs, steps, targets):
        return (taken(outputs["reward"], steps.a_tm1).sum(1) - targets["reward"]).square()

    def imitation_losses(self, outputs, steps):
        return -taken(outputs["reward"].log_softmax(-1), steps.a_tm1)


def test_a_third_algorithm_is_one_class_and_one_line(tmp_path, monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "bandit", Bandit)

    options = {"run": tmp_path / "run", "algo": "bandit", "serial": True, "steps": 3000}
    with pytest.raises(mikiri.MikiriError, match=r'Did you mean "bandit\.scale"'):
        mikiri.train(toy_id("Cue"), settings=SMALL | {"bandit.scal": 2}, **options)
    run = mikiri.train(toy_id("Cue"), settings=SMALL | {"bandit.scale": 2}, **options)
    assert mikiri.evaluate(run, 10)["mean"] > 9
    frames = np.zeros((1, 4, 36, 36, 1), np.uint8)
    frames[..., :12, :] = 200
    assert mikiri.load(run).preferences(frames)[0].tolist() == pytest.approx([2, 0, 0], abs=0.4)


def test_the_supervisor_checks_settings_without_importing_pytorch():
    code = "import sys, mikiri.training as t; t.resolving.resolve('arena', {})"
    assert not subprocess.run(
        [sys.executable, "-c", f"{code}; sys.exit('torch' in sys.modules)"]
    ).returncode
