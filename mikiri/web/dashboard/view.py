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
from mikiri_core.spec import EnvSpec
from mikiri_learner.algorithms import make_policy
from mikiri_learner.algorithms.base import masked
from mikiri_learner.returns import unsquash
from mikiri_replay import run_state
from mikiri_replay.run_state import weights_other_than
from mikiri_replay.store import producer_of
from mikiri_replay.streams import stream_names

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
            # A producer's streams sort by their starts, so the last is the one in use.
            current = {producer_of(stream): stream for stream in stream_names(store)}
            player = player if player in current else next(iter(current), None)
            if not player or not (newest := store.newest(current[player])):
                return None
            if (name := f"{current[player]}/{newest[0]}") == after:
                return None
            manifest = run_state.read_manifest(store)
            if self._policy and self._policy.network.spec != manifest.spec:
                self._policy = None
            weights = weights_other_than(store, self._policy.version if self._policy else None)
        if weights:
            use_threads(1)
            self._policy = self._policy or make_policy(manifest, "auto", 0)
            self._policy.load(weights)
        try:
            chunk = ChunkCodec(manifest.spec, manifest.earlier_specs).decode(newest[1])
        except BadChunk as problem:
            raise MikiriError(f"The newest chunk of {player} is bad: {problem}.") from problem
        return self._shown(chunk, manifest.spec) | {"name": name, "player": player}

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
        spec = self._policy.network.spec if self._policy else recording.spec
        (chunk,) = recording._replace(encoded=[recording.encoded[place]]).chunks(spec)
        return self._shown(chunk, spec) | {"name": str(place), "player": None}

    def _shown(self, chunk: Chunk, spec: EnvSpec) -> dict[str, Any]:
        """Of several images, the first."""
        newest = slice(spec.stack - 1, -1)
        return {
            "tick_s": spec.tick_s,
            "frames": png_url(np.vstack(list(chunk.images[0][newest]))) if spec.images else None,
            "readings": _readings(chunk.readings[newest], spec),
            "actions": spec.choice_names,
            "taken": (spec.first_choices + chunk.actions).tolist(),
            "draws": bool(self._policy and self._policy.algorithm.is_stochastic),
            "values": self._values(chunk),
        }

    def _values(self, chunk: Chunk) -> Any:
        if not self._policy:
            return None
        images = tuple(image[None] for image in chunk.images)
        values = self._policy.preferences(
            images, chunk.readings[None], chunk.previous_actions[None], chunk.state[None]
        )[0, :-1]
        choices = self._policy.network.choices
        if self._policy.algorithm.is_stochastic:
            return choices.flat(masked(values, choices.exists).softmax(2)).tolist()
        values = choices.flat(values)
        is_raw = self._folder and not self._folder.config().learner.clip_rewards
        return ((unsquash(values) if is_raw else values) / self._policy.reward_scale).tolist()


def _readings(rows: np.ndarray, spec: EnvSpec) -> list[tuple[str, list[float | None]]]:
    if not spec.hud_readings:
        shown = [] if spec.images else rows.T[:MOST_INPUTS].tolist()
        return [(f"input {number}", column) for number, column in enumerate(shown)]
    columns = dict(zip(spec.columns, rows.T.tolist(), strict=True))
    pairs = {r.name: (columns[r, 0], columns[r, r.size]) for r in spec.readings if r.can_be_unknown}
    return [
        (name, [value if is_known else None for value, is_known in zip(*pair, strict=True)])
        for name, pair in pairs.items()
    ]
