"""The loss for predicting the next features. It teaches the encoder even where nothing is paid."""

from collections.abc import Mapping

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional

from mikiri_core.networks.network import Network
from mikiri_core.networks.predictor import Predictor
from mikiri_learner.batch import Steps

STEPS_AHEAD = 2
WEIGHT = 2


def targets(
    features: Float[Tensor, "B T+1 H"], steps: Steps, network: Network
) -> dict[str, Float[Tensor, "B T ahead _"]]:
    """The actions from each step on, and the direction of the features that each led to.

    `features` are the target network's. Past a chunk's end the direction is 0, and costs nothing.
    """
    is_step = steps.is_step[..., None]
    # What all states share would be predicted at no effort.
    after = features[:, 1:] - (features[:, 1:] * is_step).sum((0, 1)) / is_step.sum()
    one_hot = features.new_zeros(*is_step.shape[:2], len(network.spec.choices))
    return {
        "next_features": _ahead(functional.normalize(after, dim=2) * is_step),
        "next_actions": _ahead(one_hot.scatter(2, network.choices.firsts + steps.a_tm1, 1)),
    }


def losses(
    predictor: Predictor, features: Float[Tensor, "N H"], wanted: Mapping[str, Tensor]
) -> Float[Tensor, "N"]:
    """Less the mean cosine of what is predicted and what came, times WEIGHT."""
    total = features.new_zeros(())
    for ahead in range(STEPS_AHEAD):
        features = predictor(features, wanted["next_actions"][:, ahead])
        total = total + (features * wanted["next_features"][:, ahead]).sum(1)
    # The predictor's LayerNorm gives them a length of √H.
    return total * float(-WEIGHT / (STEPS_AHEAD * features.shape[1] ** 0.5))


def _ahead(x: Float[Tensor, "B T N"]) -> Float[Tensor, "B T ahead N"]:
    return torch.stack([functional.pad(x, (0, 0, -n, n)) for n in range(STEPS_AHEAD)], 2)
