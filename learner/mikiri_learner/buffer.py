"""Decoded chunks on the learner's device. Redis stays the truth, and serves what does not fit."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from mikiri_core.chunk import CHUNK_STEPS, ChosenBy, Chunk, End
from mikiri_core.config.run import Config
from mikiri_core.device import CPU, upload
from mikiri_core.networks.inputs import ObservationBatch, block_shape, cut_into_blocks
from mikiri_core.networks.network import Network
from mikiri_core.spec import EnvSpec
from mikiri_learner.batch import Batch, Steps

# Decoded steps gain a CPU little, and a real game may need its GPU's memory.
MODEST_BYTES = 450e6
SHARE_OF_FREE_GPU = 0.5
# An episode's last chunk is short, and still takes a whole slot.
_SPARE_SLOTS = 1.2
# A last row that holds no chunk. It takes the states that no chunk is waiting for.
NO_SLOT = -1


class Buffer:
    """Each chunk has a slot: a row of bytes, which one copy fills. The least lately used goes."""

    def __init__(self, network: Network, config: Config, device: torch.device) -> None:
        self._spec, self._choices = network.spec, network.choices
        self._state_size, self._config = network.state_size, config.learner
        self._layout = layout = _slot_layout(network.spec, network.state_size)
        self.capacity = max(config.learner.round_chunks, _slots(config, device, layout.itemsize))
        # A page that is never written takes no memory, so a small replay costs only its own size.
        self._rows = torch.empty(
            self.capacity + 1, layout.itemsize, dtype=torch.uint8, device=device
        )
        self._rows[0] = 0  # The trainer rehearses on it before any chunk has come.
        self._fields = {name: _field(self._rows, layout, name) for name in layout.names or ()}
        images = (self._fields.pop(f"image{n}") for n in range(len(self._spec.images)))
        self._observations = ObservationBatch(tuple(images), self._fields.pop("readings"))
        self.lengths = np.zeros(self.capacity, np.int64)  # By slot, and kept off the device.
        self._slots: OrderedDict[int | None, int] = OrderedDict()
        self._freed: list[int] = []

    def __len__(self) -> int:
        return len(self._slots)

    def use(self, key: int) -> bool:
        """Whether it is here. If so, it is now the last that would have to go."""
        if is_here := key in self._slots:
            self._slots.move_to_end(key)
        return is_here

    def slots(self, keys: Sequence[int | None]) -> Int[np.ndarray, "B"]:
        return np.array([self._slots.get(key, NO_SLOT) for key in keys])

    def readings(self, slots: Int[np.ndarray, "B"]) -> Float[Tensor, "N V"]:
        """Those that the chunks' steps led to."""
        stack, stored = self._spec.stack, self._observations.readings
        return torch.cat([stored[slot, stack : stack + self.lengths[slot]] for slot in slots])

    def discard(self, key: int | None) -> None:
        if key in self._slots:
            self._freed.append(self._slots.pop(key))

    def add(self, key: int, chunk: Chunk) -> None:
        self.discard(key)
        if len(self._slots) == self.capacity:
            self.discard(next(iter(self._slots)))
        slot = self._slots[key] = self._freed.pop() if self._freed else len(self._slots)
        self.lengths[slot] = len(chunk)
        row = np.zeros(1, self._layout)
        row["masks"] = True
        for name, values in self._fields_of(chunk).items():
            row[name][0, : len(values)] = values
        self._rows[slot] = upload(row.view(np.uint8), self._rows.device)

    def gather(
        self,
        slots: Int[Tensor, "B"],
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
        return Batch(observations, rows["actions"], masks, rows["state"], steps, has_rewards)

    def renew_states(self, slots: Int[Tensor, "B"], states: Float[Tensor, "B state"]) -> None:
        """It can be replayed as a CUDA graph."""
        self._fields["state"][slots] = states

    def _fields_of(self, chunk: Chunk) -> dict[str, np.ndarray]:
        is_terminal = np.zeros(len(chunk), bool)
        is_terminal[-1] = chunk.end == End.TERMINAL
        # A recording has no state. A GRU's lies within ±1, and a larger one could overflow a loss.
        state = chunk.state.clip(-1, 1) if len(chunk.state) == self._state_size else chunk.state[:0]
        return {
            **{f"image{n}": cut_into_blocks(image) for n, image in enumerate(chunk.images)},
            "readings": chunk.readings,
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


def _slots(config: Config, device: torch.device, slot_bytes: int) -> int:
    if (megabytes := config.cluster.buffer_megabytes) != "auto":
        return int(megabytes * 1e6 // slot_bytes)
    if device == CPU or config.env.is_real_game:
        return int(MODEST_BYTES // slot_bytes)
    steps = min(config.replay.steps, config.budget.steps or config.replay.steps)
    fitting = SHARE_OF_FREE_GPU * torch.cuda.mem_get_info()[0] // slot_bytes
    return int(min(fitting, max(MODEST_BYTES // slot_bytes, _SPARE_SLOTS * steps / CHUNK_STEPS)))


def _slot_layout(spec: EnvSpec, state_size: int) -> np.dtype:
    steps, seen = CHUNK_STEPS, spec.stack + CHUNK_STEPS
    groups, terms = len(spec.actions), len(spec.reward_terms)
    fields: list[tuple[str, str, tuple[int, ...]]] = [
        ("actions", "i8", (steps + 1, groups)),
        ("readings", "f4", (seen, spec.readings_size)),
        ("log_probs", "f4", (steps, groups)),
        ("rewards", "f4", (steps, terms)),
        ("state", "f4", (state_size,)),
        *((f"image{n}", "u1", (seen, *block_shape(*i.shape))) for n, i in enumerate(spec.images)),
        ("masks", "?", (steps + 1, len(spec.choices))),
        ("chosen_by", "u1", (steps, groups)),
        ("life_lost", "?", (steps,)),
        ("is_terminal", "?", (steps,)),
        ("is_step", "?", (steps,)),
        ("is_unknown", "?", (terms,)),
    ]
    return np.dtype(fields, align=True)


def _field(rows: Tensor, layout: np.dtype, name: str) -> Tensor:
    """A view of one field of every row."""
    assert layout.fields
    field, offset = layout.fields[name][:2]
    kind = torch.from_numpy(np.zeros(0, field.base)).dtype
    return rows[:, offset : offset + field.itemsize].view(kind).view(len(rows), *field.shape)
