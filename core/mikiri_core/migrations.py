"""Reads what mikiri 0.1.0 stored, which is format 1, as format 2. No other module knows format 1.

Every file and chunk states its own format, and is converted in memory when it is read. Nothing is
converted in place, so a kill can lose nothing, and a command that only reads writes nothing.
"""

from __future__ import annotations

import json
import struct
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from mikiri_core.config.run import Config
    from mikiri_core.spec import EnvSpec, Manifest

_CHUNK_PREFIX = b"MKCH\x01\x00"
_CHUNK_HEADER = struct.Struct("<HHBQQdI32s")
_AGENT, _PERSON = 1, 2

# A 0.1.0 host cannot read a newer manifest. It reads this one where it expects its own, and says:
# `The profile "arena" does not fit the run: its game is game:arena, not ` and then these words.
UPGRADE_NOTICE = json.dumps(
    {
        "run_id": "",
        "network": {},
        "contract": {
            "game": "one that mikiri 0.1.0 can play for. Upgrade mikiri on this machine",
            "frame": [36, 36, 1],
            "stack": 1,
            "actions": [],
            "vector": 0,
        },
    }
).encode()


def settings(values: Any) -> Any:
    """A settings file or a profile."""
    return values | {"format": 2} if _is_old(values) else values


def run_settings(values: Any) -> Any:
    """A run read one image alone as a picture, and gave `options` to Gymnasium's games alone."""
    if not (_is_old(values) and isinstance(env := values.get("env"), dict)):
        return values
    is_gym = str(env.get("id")).startswith("gym:")
    return values | {"env": {"observation": "picture"} | env if is_gym else env | {"options": {}}}


def progress(values: Any) -> Any:
    if not _is_old(values):
        return values
    return values | {"format": 2, "recent_episodes": values.get("recent_games", [])}


def manifest(values: Any, read_config: Callable[[], Config]) -> Any:
    if not _is_old(values):
        return values
    kept = {"format": 2, "run_id": values["run_id"], "network": values["network"]}
    return kept | {"algo": read_config().learner.algo, "spec": spec(values["contract"], 1)}


def spec(values: Any, version: int) -> Any:
    """Format 1 had one frame, one vector and one list of actions, and called them a contract."""
    if version != 1:
        return values
    readings: list[dict[str, Any]] = []
    if values["game"].startswith("game:"):
        readings += [{"name": bar, "can_be_unknown": True} for bar in values["readings"]]
        readings += [{"name": f"action.{choice}"} for choice in values["actions"]]
    elif values["vector"]:
        readings += [{"name": "vector", "size": values["vector"]}]
    return {key: values[key] for key in ("game", "view", "tick_s", "stack", "reward_terms")} | {
        "images": [{"name": "frame", "shape": values["frame"]}] if any(values["frame"]) else [],
        "readings": readings,
        "actions": [{"name": "action", "choices": values["actions"]}],
    }


def chunk(
    data: bytes, first_spec: EnvSpec, decompress: Callable[[bytes], bytes]
) -> tuple[dict[str, Any], bytes] | None:
    """Its header's fields and its arrays' bytes, or None if it is not an old chunk."""
    if not data.startswith(_CHUNK_PREFIX):
        return None
    body = decompress(data[len(_CHUNK_PREFIX) :])
    steps, env_index, end, start, number, score, length, cause = _CHUNK_HEADER.unpack_from(body)
    episode = score, length, cause.rstrip(b"\0").decode(errors="replace")
    header = {"steps": steps, "end": end, "weights": (start, number), "env_index": env_index}

    # After the readings came actions, log-probabilities and rewards, and then lives and frames.
    actions_at = _CHUNK_HEADER.size + 4 * (first_spec.stack + steps) * first_spec.readings_size
    lives_at = actions_at + 4 * steps * (2 + len(first_spec.reward_terms))
    if lives_at > len(body):
        return header, b""
    previous_action = bytes(4)
    chosen_by = bytes([_AGENT if start else _PERSON]) * steps  # No learner's weights played it.
    masks = b"\x01" * (steps + 1) * len(first_spec.choices)
    readings, steps_data = body[_CHUNK_HEADER.size : actions_at], body[actions_at:lives_at]
    arrays = readings, previous_action, steps_data, chosen_by, masks, body[lives_at:]
    return header | {"episode": episode}, b"".join(arrays)


def tensors(arrays: dict[str, np.ndarray], run: Manifest) -> dict[str, np.ndarray]:
    """A checkpoint, or weights that Redis has kept."""
    if arrays["format"] != 1:
        return arrays
    upgraded = {"spec": np.array(run.first_spec.fingerprint)}
    for name, array in arrays.items():
        if name.startswith("optimiser.rmsprop.") and name.endswith(".step"):
            continue  # RMSProp never used its count.
        for old, new in (
            (".frames.", ".images.0."),
            (".vectors.", ".readings."),
            (".square_avg", ".exp_avg_sq"),
        ):
            name = name.replace(old, new)
        upgraded.update(_split_head(name, array, run))
    return upgraded | ({"version": arrays["token"]} if "token" in arrays else {})


def _split_head(name: str, array: np.ndarray, run: Manifest) -> Iterator[tuple[str, np.ndarray]]:
    """One layer gave any value in its first row, and a number for each action in the others."""
    heads: dict[str, slice] = {"policy" if run.algo == "ac" else "q": np.s_[:]}
    if "critic.head." in name:
        heads = {"value": np.s_[:]}
    elif run.network.dueling and not run.network.separate_critic:
        heads = {"value": np.s_[:1]} | dict.fromkeys(heads, np.s_[1:])
    for head, rows in heads.items():
        is_split = ".head." in name and array.ndim
        yield name.replace(".head.", f".heads.{head}."), array[rows] if is_split else array


def _is_old(values: Any) -> bool:
    return isinstance(values, dict) and values.get("format") == 1
