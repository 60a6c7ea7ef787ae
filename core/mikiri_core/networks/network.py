"""The network, which both algorithms share."""

import torch
from jaxtyping import Float, UInt8
from torch import Tensor, nn

from mikiri_core.errors import MikiriError
from mikiri_core.networks.encoders import FrameEncoder, VectorEncoder, norm
from mikiri_core.seeds import derive_seed
from mikiri_core.spec import NO_FRAME, Manifest
from mikiri_core.tensors import Arrays


class Tower(nn.Module):
    """From observations to some numbers."""

    def __init__(self, manifest: Manifest, outputs: int, bf16: bool) -> None:
        super().__init__()
        contract, config = manifest.contract, manifest.network
        self._dtype = torch.bfloat16 if bf16 else torch.float32
        self.frames = FrameEncoder(contract, config) if contract.frame != NO_FRAME else None
        sees_vector = contract.vector and (config.vector or not self.frames)
        self.vectors = VectorEncoder(contract, config) if sees_vector else None
        self.norm = norm(config.hidden, config)
        self.head = nn.Linear(config.hidden, outputs)
        nn.init.normal_(self.head.weight, std=0.01)
        nn.init.zeros_(self.head.bias)

    def forward(self, blocks: Tensor | None, vectors: Tensor | None) -> Float[Tensor, "B T out"]:
        features = self.frames(blocks, self._dtype) if self.frames else 0
        if self.vectors:
            features = features + self.vectors(vectors)
        # The head stays in fp32: the gaps between actions are too small for bf16.
        out: Tensor = self.head(self.norm(features).relu())
        return out


class Network(nn.Module):
    """Gives a number for each action, for each stack in the rows of a `Seen`.

    To DQN they are action values. To an actor they are logits, and to its critic their mean is the
    state's value: a dueling head sets the mean and the differences apart.
    """

    def __init__(self, manifest: Manifest, bf16: bool) -> None:
        super().__init__()
        config, actions = manifest.network, len(manifest.contract.actions)
        self._dueling = config.dueling
        self.main = Tower(manifest, actions + (config.dueling and not config.separate_critic), bf16)
        self.critic = Tower(manifest, 1, bf16) if config.separate_critic else None
        self.to(memory_format=torch.channels_last)

    def forward(
        self, blocks: UInt8[Tensor, "B N h w c"] | None, vectors: Float[Tensor, "B N V"] | None
    ) -> Float[Tensor, "B T actions"]:
        out: Tensor = self.main(blocks, vectors)
        if not self._dueling:
            return out
        value: Tensor = self.critic(blocks, vectors) if self.critic else out[..., :1]
        advantages = out if self.critic else out[..., 1:]
        return value + advantages - advantages.mean(2, keepdim=True)

    def arrays(self) -> Arrays:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def load(self, arrays: Arrays) -> None:
        try:
            self.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        except RuntimeError as error:
            raise MikiriError("The checkpoint or weights are of another run's network.") from error


def first_network(manifest: Manifest, bf16: bool, seed: int) -> Network:
    """What a run with this seed begins with."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(derive_seed(seed))
        return Network(manifest, bf16)
