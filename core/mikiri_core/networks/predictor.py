"""Predicts the network's next features from an action, as in SPR (Schwarzer et al., 2021)."""

from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional


class Predictor(nn.Module):
    def __init__(self, width: int, choices: int) -> None:
        super().__init__()
        inner = -(-width // 2)
        self.features, self.out = nn.Linear(width, inner), nn.Linear(inner, width)
        self.actions = nn.Linear(choices, inner, bias=False)

    def forward(
        self, features: Float[Tensor, "N width"], one_hot: Float[Tensor, "N choices"]
    ) -> Float[Tensor, "N width"]:
        after = self.out((self.features(features) + 4 * self.actions(one_hot)).relu())
        return functional.layer_norm(after, after.shape[-1:])
