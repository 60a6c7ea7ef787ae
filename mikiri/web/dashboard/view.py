"""What the agent sees, a chunk at a time, and what its current weights make of it."""

from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np

from mikiri import runs
from mikiri.web.dashboard.pictures import png_url
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.chunk import BadChunk, Chunk, ChunkCodec
from mikiri_core.errors import MikiriError
from mikiri_core.process import use_threads
from mikiri_core.recording import Recording
from mikiri_core.spec import NO_FRAME, EnvSpec
from mikiri_replay import run_state, streams
from mikiri_replay.run_state import weights_other_than

if TYPE_CHECKING:
    from mikiri_core.policy import Policy

MOST_INPUTS = 12


class View:
    """PyTorch is imported at the first look, so that it delays no chart."""

    def __init__(self, run: str, folder: RunFolder | None) -> None:
        self._run, self._folder = run, folder
        self._policy: Policy | None = None
        self._policy_for: object = None

    def next(self, player: str | None, after: str | None) -> dict[str, Any] | None:
        """The chunk to show after the one so named, if there is one yet."""
        status = runs.status(self._run)
        wanted = status.run_id, status.is_live or status.env_steps
        if wanted != self._policy_for:
            self._policy, self._policy_for = None, wanted
        return self._newest(player, after) if status.is_live else self._replayed(after)

    def _newest(self, player: str | None, after: str | None) -> dict[str, Any] | None:
        with closing(runs.live_store(self._run)) as store:
            current = streams.current_streams(store)
            player = player if player in current else next(iter(current), None)
            newest = streams.newest_chunk(store, current[player]) if player else None
            if not newest or newest.name == after:
                return None
            manifest = run_state.read_manifest(store)
            weights = weights_other_than(store, self._policy.version if self._policy else None)
        if weights:
            use_threads(1)
            from mikiri_core.policy import Policy

            self._policy = self._policy or Policy(manifest, "auto", 0)
            self._policy.load(weights)
        try:
            chunk = ChunkCodec(manifest.contract).decode(newest.data)
        except BadChunk as problem:
            raise MikiriError(f"The newest chunk of {player} is bad: {problem}.") from problem
        return self._shown(chunk, manifest.contract) | {"name": newest.name, "player": player}

    def _replayed(self, after: str | None) -> dict[str, Any] | None:
        """A run that is over shows its last game, round and round."""
        if not self._folder or not (path := self._folder.clip("latest")).exists():
            return None
        recording = Recording.read(path)
        if not recording.encoded:
            return None
        if not self._policy and self._folder.checkpoint():
            use_threads(1)
            from mikiri.agent import trained_policy

            self._policy = trained_policy(self._folder)
        place = (int(after) + 1) % len(recording.encoded) if after and after.isdecimal() else 0
        (chunk,) = recording._replace(encoded=[recording.encoded[place]]).chunks()
        return self._shown(chunk, recording.contract) | {"name": str(place), "player": None}

    def _shown(self, chunk: Chunk, contract: EnvSpec) -> dict[str, Any]:
        stacks = np.arange(len(chunk))[:, None] + np.arange(contract.stack)
        frames, vectors = chunk.frames[stacks], chunk.vectors[stacks]
        return {
            "tick_s": contract.tick_s,
            "frames": png_url(np.vstack(frames[:, -1])) if contract.frame != NO_FRAME else None,
            "readings": _readings(vectors[:, -1], contract),
            "actions": contract.actions,
            "taken": chunk.actions.tolist(),
            "draws": bool(self._policy and self._policy.draws),
            "values": self._values(frames, vectors),
        }

    def _values(self, frames: np.ndarray, vectors: np.ndarray) -> Any:
        if not self._policy:
            return None
        import torch

        from mikiri_learner.returns import unsquash

        values = torch.from_numpy(self._policy.preferences(frames, vectors))
        if self._policy.draws:
            values = values.softmax(1)
        elif self._folder and not self._folder.config().learner.clip_rewards:
            values = unsquash(values)
        return values.tolist()


def _readings(vectors: np.ndarray, contract: EnvSpec) -> list[tuple[str, list[float | None]]]:
    """A host's vector starts with each reading, and whether it was known."""
    columns = vectors.T.tolist()
    if not contract.readings:
        shown = columns[:MOST_INPUTS] if contract.frame == NO_FRAME else []
        return [(f"input {number}", column) for number, column in enumerate(shown)]
    return [
        (name, [value if known else None for value, known in zip(values, flags, strict=True)])
        for name, values, flags in zip(contract.readings, columns[::2], columns[1::2], strict=False)
    ]
