"""The recurrent core."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

# At first, its units forget in from so many steps to so many.
SHORTEST_STEPS, LONGEST_STEPS = 1.1, 200


class Memory(nn.Module):
    """A minimal GRU (Feng et al., 2024). Its gates see only the input, so it needs no loop."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.write, self.read = nn.Linear(width, 2 * size), nn.Linear(size, width, bias=False)
        steps = SHORTEST_STEPS * (LONGEST_STEPS / SHORTEST_STEPS) ** torch.linspace(0, 1, size)
        with torch.no_grad():
            self.write.bias[:size] = (steps - 1).log()

    def forward(
        self, features: Float[Tensor, "B T width"], state: Float[Tensor, "B size"]
    ) -> tuple[Float[Tensor, "B T width"], Float[Tensor, "B T size"]]:
        """What it recalls at each step, and its state after each."""
        gate, candidate = self.write(features).chunk(2, 2)
        kept = gate.sigmoid()
        states = linear_scan(kept, (1 - kept) * candidate.tanh(), state)
        # The present is seen anyway, and would only drown the past.
        return self.read(torch.cat([state[:, None], states[:, :-1]], 1)), states


def linear_scan(
    kept: Float[Tensor, "B T N"], added: Float[Tensor, "B T N"], first: Float[Tensor, "B N"]
) -> Float[Tensor, "B T N"]:
    """h = kept * h + added, for each step, in log T passes (Hillis and Steele, 1986)."""
    reach = 1
    while reach < kept.shape[1]:
        earlier = 0, 0, reach, -reach
        added = added.addcmul(kept, functional.pad(added, earlier))
        kept = kept * functional.pad(kept, earlier, value=1)
        reach *= 2
    return added.addcmul(kept, first[:, None])
