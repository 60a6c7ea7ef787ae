"""A round can be recorded once and replayed, as a CUDA graph does."""

import pytest
import torch

from mikiri_core.chunk import End
from tests.learner.rounds import trained, trainer_with
from tests.makers import RICH, rich_chunk
from tests.replaying import Traced

MEMORY = {"memory": True}
RECIPES = {
    "dqn": {"learner": {"shift": 3, "clip_rewards": False}, "cluster": {"precision": "bf16"}},
    "ac": {"learner": {"algo": "ac"}, "cluster": {"precision": "fp32"}},
    "scarce": {
        "network": MEMORY | {"encoder": "residual", "channels": [8, 8, 16, 4], "predicts": True},
        "learner": {"weight_decay": 0.5},
    },
    "inertia": {"network": {"temperature": 0.01, "inertia": True}},
    "classic": {
        "learner": {"optimiser": "rmsprop"},
        "dqn": {"target_updates": 3, "double_q": True},
    },
    "memory": {
        "learner": {"algo": "ac", "optimiser": "adam", "batch_size": 64},
        "network": MEMORY | {"separate_critic": True, "predicts": True},
    },
}


def six_rounds(trainer):
    """Each has other chunks, of other lengths, and other numbers."""
    for n in range(6):
        ends = {32: End.FULL, 1 + 5 * n: End.TERMINAL}
        size = trainer.algorithm.online.state_size
        chunks = [rich_chunk(steps, end, 99 * n + steps, size) for steps, end in ends.items()]
        trained(trainer, 1e-3 / (1 + n), chunks, [1, 1 - n / 9], 0.9 + n / 99, (1, n / 2), seed=n)
    return trainer


@pytest.mark.parametrize("tables", RECIPES.values(), ids=RECIPES)
def test_five_replays_of_a_traced_round_give_the_weights_of_eager_code(tables):
    traced, eager = (six_rounds(trainer_with(RICH, each, **tables)) for each in (Traced, None))
    assert traced._replayable_round.replays == 5
    assert traced.loss == eager.loss
    assert traced.checkpoint() == eager.checkpoint() != trainer_with(RICH, **tables).checkpoint()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * x.sum().item(),
        lambda x: x if x.sum() > 0 else -x,
        lambda x: x[x > 0].sum(),
        lambda x: x.nonzero(),
        lambda x: x * torch.tensor([1.0, 2.0]),
    ],
    ids=["item", "branch", "mask", "nonzero", "copy from the host"],
)
def test_the_check_fails_for_what_a_cuda_graph_cannot_hold(function):
    with pytest.raises(
        (AssertionError, RuntimeError), match=r"cannot hold|out of a tracing tensor"
    ):
        Traced(function)(torch.ones(2))
