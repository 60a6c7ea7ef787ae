"""The network: encoders, an optional recurrent core, and the heads that an algorithm names."""

from collections.abc import Mapping

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from mikiri_core.config.run import NetworkConfig
from mikiri_core.device import upload
from mikiri_core.errors import MikiriError
from mikiri_core.networks.encoders import ImageEncoder, ReadingsEncoder, norm
from mikiri_core.networks.inertia import leads
from mikiri_core.networks.inputs import Choices, ObservationBatch
from mikiri_core.networks.memory import Memory
from mikiri_core.networks.predictor import Predictor
from mikiri_core.seeds import derive_seed
from mikiri_core.spec import EnvSpec, Head, Manifest
from mikiri_core.tensors import Arrays

# By head. A head of "choices" gives [B, T, groups, most choices], and any other [B, T, size].
Outputs = dict[str, Tensor]

# With `network.separate_critic`, this head has a tower of its own.
CRITIC_HEAD = "value"
# With `network.predicts`, this output is what the encoders made of each stack.
FEATURES = "features"


class Tower(nn.Module):
    def __init__(
        self, spec: EnvSpec, config: NetworkConfig, heads: Mapping[str, Head], bf16: bool
    ) -> None:
        super().__init__()
        hidden, choices = config.hidden, len(spec.choices)
        self._dtype = torch.bfloat16 if bf16 else torch.float32
        self.images = nn.ModuleList(ImageEncoder(each, spec.stack, config) for each in spec.images)
        sees_readings = spec.readings and (config.vector or not spec.images)
        self.readings = ReadingsEncoder(spec, config) if sees_readings else None
        self.norm = norm(hidden, config)
        self.core = Memory(hidden, config.state_size) if config.memory else None
        self.predictor = Predictor(hidden, choices) if config.predicts else None
        self.heads = nn.ModuleDict()
        for name, head in heads.items():
            layer = nn.Linear(hidden, choices if head.size == "choices" else head.size)
            nn.init.normal_(layer.weight, std=0.002)
            nn.init.zeros_(layer.bias)
            self.heads[name] = layer

    def forward(self, observations: ObservationBatch, state: Tensor) -> tuple[Outputs, Tensor]:
        pairs = zip(self.images, observations.images, strict=True)
        parts = [encoder(blocks, self._dtype) for encoder, blocks in pairs]
        if self.readings:
            parts.append(self.readings(observations.readings))
        present = self.norm(sum(parts[1:], parts[0]))
        features, states = present.relu(), present[..., :0]
        if self.core:
            recalled, states = self.core(features, state)
            # The present skips the core, so that what needs no memory is learned as fast.
            features = (present + recalled).relu()
        # The heads stay in fp32: the gaps between actions are too small for bf16.
        outputs = {name: head(features) for name, head in self.heads.items()}
        if self.predictor:
            outputs[FEATURES] = present
        return outputs, states


class Network(nn.Module):
    def __init__(self, manifest: Manifest, heads: Mapping[str, Head], bf16: bool) -> None:
        super().__init__()
        self.spec, config, self.heads = manifest.spec, manifest.network, dict(heads)
        apart = {CRITIC_HEAD: heads[CRITIC_HEAD]} if config.separate_critic else {}
        shared = {name: head for name, head in heads.items() if name not in apart}
        self.main = Tower(self.spec, config, shared, bf16)
        plain = config.model_copy(update={"predicts": False})
        self.critic = Tower(self.spec, plain, apart, bf16) if apart else None
        self.choices = Choices(self.spec)
        self.temperature, self.inertia = config.temperature, config.inertia
        self._tower_state = config.state_size
        self.state_size = self._tower_state * (2 if apart else 1)
        self.to(memory_format=torch.channels_last)

    def forward(
        self,
        observations: ObservationBatch,
        previous_actions: Int[Tensor, "B T groups"],
        state: Float[Tensor, "B state"],
    ) -> tuple[Outputs, Float[Tensor, "B T state"]]:
        """The outputs for each stack of a row, and the state after each: empty with no core."""
        split = self._tower_state
        outputs, states = self.main(observations, state[:, :split])
        if self.critic:
            value, critic_states = self.critic(observations, state[:, split:])
            outputs, states = value | outputs, torch.cat([states, critic_states], 2)
        for name, head in self.heads.items():
            if head.size == "choices":
                grouped = self.choices.grouped(outputs[name])
                outputs[name] = self.choices.centred(grouped) if head.centred else grouped
        if self.inertia:
            outputs["lead"] = leads(previous_actions, self.choices.exists, self.temperature)
        return outputs, states

    @torch.no_grad()
    def move_towards(self, other: "Network", share: float) -> None:
        torch._foreach_lerp_(list(self.parameters()), list(other.parameters()), share)

    def arrays(self) -> Arrays:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def load(self, arrays: Arrays) -> None:
        """In place, so that a CUDA graph sees the new weights."""
        device = self.choices.firsts.device
        tensors = {name: upload(array, device) for name, array in arrays.items()}
        try:
            self.load_state_dict(tensors)
        except RuntimeError as error:
            raise MikiriError("The checkpoint or weights are of another run's network.") from error


def first_network(manifest: Manifest, heads: Mapping[str, Head], bf16: bool, seed: int) -> Network:
    """What a run with this seed begins with."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(derive_seed(seed))
        return Network(manifest, heads, bf16)
