"""Decoded chunks on the learner's device. Redis stays the truth, and serves what does not fit."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from mikiri_core.chunk import CHUNK_STEPS, ChosenBy, Chunk, End
from mikiri_core.config.run import Config
from mikiri_core.networks.inputs import ObservationBatch
from mikiri_core.networks.network import Network
from mikiri_learner.batch import Batch, Steps


class Buffer:
    """Each chunk has a slot in a fixed set of tensors. The one least lately used makes room."""

    def __init__(self, network: Network, config: Config, device: torch.device) -> None:
        self._spec, self._choices, self._state_size = (
            network.spec,
            network.choices,
            network.state_size,
        )
        self._config = config.learner
        slot_bytes = sum(tensor.nbytes for tensor in self._allocate(1, device))
        fitting = int(config.cluster.buffer_megabytes * 1e6 // slot_bytes)
        self.capacity = max(config.learner.round_chunks, fitting)
        # A page that is never written takes no memory, so a small replay costs only its own size.
        self._allocate(self.capacity, device)
        self.lengths = np.zeros(self.capacity, np.int64)  # By slot, and kept off the device.
        self._slots: OrderedDict[int, int] = OrderedDict()
        self._freed: list[int] = []

    def __len__(self) -> int:
        return len(self._slots)

    def use(self, key: int) -> bool:
        """Whether it is here. If so, it is now the last that would have to go."""
        if is_here := key in self._slots:
            self._slots.move_to_end(key)
        return is_here

    def slots(self, keys: Sequence[int]) -> Int[np.ndarray, "B"]:
        return np.array([self._slots[key] for key in keys])

    def readings(self, slots: Int[np.ndarray, "B"]) -> Float[Tensor, "N V"]:
        """Those that the chunks' steps led to."""
        stack, stored = self._spec.stack, self._observations.readings
        return torch.cat([stored[slot, stack : stack + self.lengths[slot]] for slot in slots])

    def discard(self, key: int) -> None:
        if key in self._slots:
            self._freed.append(self._slots.pop(key))

    def add(self, key: int, chunk: Chunk) -> None:
        self.discard(key)
        if len(self._slots) == self.capacity:
            self.discard(next(iter(self._slots)))
        slot = self._slots[key] = self._freed.pop() if self._freed else len(self._slots)
        self.lengths[slot] = len(chunk)
        observations = ObservationBatch.of(chunk.images, chunk.readings)
        for tensor, given in zip(self._observations.tensors, observations.tensors, strict=True):
            tensor[slot, : len(given)] = given
            tensor[slot, len(given) :] = 0
        for name, values in self._fields_of(chunk).items():
            tensor = self._fields[name][slot]
            tensor.copy_(torch.from_numpy(_padded(values, len(tensor), fill=name == "masks")))

    def gather(
        self,
        slots: Int[Tensor, "B"],
        shifts: Int[Tensor, "B 2"],
        gamma: Float[Tensor, ""],
        reward_weights: Float[Tensor, "terms"],
    ) -> Batch:
        """It can be replayed as a CUDA graph."""
        config, observations = self._config, self._observations.select(slots)
        rows = {name: tensor.index_select(0, slots) for name, tensor in self._fields.items()}
        rewards, life_lost = (rows["rewards"] * reward_weights).sum(2), rows["life_lost"]
        if config.clip_rewards:
            rewards = rewards.clamp(-1, 1)
        ends_return = (
            rows["is_terminal"] | life_lost if config.life_ends_return else rows["is_terminal"]
        )
        masks = self._choices.grouped(rows["masks"])
        steps = Steps(
            a_tm1=rows["actions"][:, 1:],
            log_mu_tm1=rows["log_probs"],
            mask_tm1=masks[:, :-1],
            is_free=rows["chosen_by"] != ChosenBy.NOBODY.value,
            by_person=rows["chosen_by"] == ChosenBy.PERSON.value,
            r_t=rewards - config.life_penalty * life_lost,
            discount_t=gamma * ~ends_return,
            is_step=rows["is_step"],
        )
        has_rewards = ~(rows["is_unknown"] & (reward_weights != 0)).any(1)
        observations = observations.shifted(shifts) if config.shift else observations
        return Batch(observations, rows["actions"], masks, rows["state"], steps, has_rewards)

    def _fields_of(self, chunk: Chunk) -> dict[str, np.ndarray]:
        is_terminal = np.zeros(len(chunk), bool)
        is_terminal[-1] = chunk.end == End.TERMINAL
        # A recording has no state. A GRU's lies within ±1, and a larger one could overflow a loss.
        state = chunk.state.clip(-1, 1) if len(chunk.state) == self._state_size else chunk.state[:0]
        return {
            "actions": chunk.previous_actions,
            "masks": chunk.masks,
            "log_probs": chunk.log_probs,
            "chosen_by": chunk.chosen_by,
            "rewards": chunk.rewards,
            "life_lost": chunk.life_lost,
            "is_terminal": is_terminal,
            "is_step": np.ones(len(chunk), bool),
            "is_unknown": np.array(
                [t in chunk.unknown_terms for t in self._spec.reward_terms], bool
            ),
            "state": state,
        }

    def _allocate(self, slots: int, device: torch.device) -> list[Tensor]:
        spec, steps = self._spec, CHUNK_STEPS
        groups, terms = len(spec.actions), len(spec.reward_terms)

        def empty(dtype: torch.dtype, *shape: int) -> Tensor:
            return torch.empty(slots, *shape, dtype=dtype, device=device)

        self._observations = ObservationBatch.empty(spec, slots, spec.stack + steps, device)
        self._fields = {
            "actions": empty(torch.int64, steps + 1, groups),
            "masks": empty(torch.bool, steps + 1, len(spec.choices)),
            "log_probs": empty(torch.float32, steps, groups),
            "chosen_by": empty(torch.uint8, steps, groups),
            "rewards": empty(torch.float32, steps, terms),
            "life_lost": empty(torch.bool, steps),
            "is_terminal": empty(torch.bool, steps),
            "is_step": empty(torch.bool, steps),
            "is_unknown": empty(torch.bool, terms),
            "state": empty(torch.float32, self._state_size),
        }
        return [*self._observations.tensors, *self._fields.values()]


def _padded(values: np.ndarray, length: int, fill: int) -> np.ndarray:
    padded = np.full((length, *values.shape[1:]), fill, values.dtype)
    padded[: len(values)] = values
    return padded
