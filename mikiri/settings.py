"""From what the user typed to a run's config and folder."""

import re
import shutil
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mikiri import presets, profiles
from mikiri_actors.envs.atari import check_game
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.config.run import GYM, REAL_GAME, Config
from mikiri_core.config.schema import merged, read_toml
from mikiri_core.errors import MikiriError
from mikiri_learner.algorithms import checked_config

RUNS = Path("runs")
_SOURCE = "The settings"
_FLAGS = {
    "minutes": "budget.minutes",
    "steps": "budget.steps",
    "algo": "learner.algo",
    "actors": "cluster.actors",
    "seed": "seed",
}


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`a.b=1` as a nested table. A value is TOML, or else plain text."""
    layers = []
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise MikiriError(
                f'--set takes key=value, such as learner.gamma=0.9, not "{assignment}".'
            )
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        layers.append(nested({key: value}))
    return merged(*layers)


def nested(dotted: Mapping[str, Any]) -> dict[str, Any]:
    """`{"a.b": 1}` as `{"a": {"b": 1}}`."""
    layers = []
    for key, value in dotted.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        layers.append(value)
    return merged(*layers)


def is_file(target: str) -> bool:
    return target.lower().endswith(".toml") or Path(target).is_file()


def with_flags(settings: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """Adds the options of `train` that are short for a setting. It ignores all others."""
    given = {key: flags[flag] for flag, key in _FLAGS.items() if flags.get(flag) is not None}
    return merged(nested(settings), nested(given))


def default_folder(target: str, overrides: Mapping[str, Any], preset: str | None = None) -> Path:
    """Runs that differ in preset, algorithm or seed get folders of their own."""
    learner = overrides.get("learner")
    algo = isinstance(learner, dict) and learner.get("algo")
    variants = preset, algo, "seed" in overrides and f"seed{overrides['seed']}"
    names = [
        Path(name).stem if is_file(name) else name.lower()
        for name in map(str, [target, *filter(None, variants)])
    ]
    return RUNS / re.sub(r"[^\w.-]+", "-", "-".join(names))


def resolve(
    target: str,
    overrides: Mapping[str, Any],
    folder: RunFolder | None = None,
    preset: str | None = None,
    head_start: Mapping[str, Any] | None = None,
) -> Config:
    """Later ones win: the layers and the target's preset, or the run's own settings if it has
    begun; the target's file; `preset`; `overrides`.

    `head_start` is given where the agent can already play, and holds what it was made with.
    """
    shipped, asked = _of_target(target)
    checked_config(merged(shipped, asked), target)
    if preset:
        asked = merged(
            asked, presets.from_file(Path(preset)) if is_file(preset) else presets.named(preset)
        )
    if folder and folder.holds_a_run:
        base = folder.config().model_dump()
        if _is_profile(target):  # A reward term that is gone takes its weight with it.
            terms, learner = asked["learner"]["reward_weights"], base["learner"]
            learner["reward_weights"] = {
                t: w for t, w in learner["reward_weights"].items() if t in terms
            }
    else:
        shipped = merged(shipped, head_start or {})
        wish = checked_config(merged(shipped, asked, overrides), _SOURCE)
        kind, algo = wish.env.id.rpartition(":")[0].partition(":")[0] or "ale", wish.learner.algo
        is_ahead = "head-start" if head_start is not None else ""
        gpu = "gpu" if kind == "ale" and wish.cluster.device != "cpu" and _has_gpu() else ""
        base = merged(presets.layers(kind, is_ahead, algo, f"{kind}-{algo}", gpu), shipped)
    values = merged(base, asked, overrides)
    # A new budget replaces the old one whole, or an old limit would still end the run.
    for layer in (asked, overrides):
        values["budget"] = layer.get("budget", values.get("budget", {}))
    return checked_config(values, _SOURCE)


def profile_of(target: str, config: Config) -> str:
    """The name or whole path of a real game's profile."""
    if is_file(target) and _is_profile(target):
        return str(Path(target).absolute())
    return config.env.id.removeprefix(REAL_GAME)


def _has_gpu() -> bool:
    # PyTorch takes seconds to import, so only a machine with NVIDIA's driver asks it.
    if not shutil.which("nvidia-smi"):
        return False
    import torch

    return torch.cuda.is_available()


def _is_profile(target: str) -> bool:
    if is_file(target):
        return any(key.lower() in ("window", "actions") for key in read_toml(Path(target)))
    return target.lower() in profiles.SHIPPED


def _of_target(target: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """What only a new run takes from the target, and what holds on a resume too."""
    if _is_profile(target):
        profile = profiles.load(target)
        game = {"env": {"id": REAL_GAME + profile.name}}
        weights = {"learner": {"reward_weights": profile.reward_weights}}
        return {}, merged(weights, profile.train, game)
    if is_file(target):
        return {}, presets.from_file(Path(target))
    if target.startswith(GYM):
        return {}, {"env": {"id": target}}
    name = target.lower()
    if name not in presets.NAMED:
        check_game(name, others=[*presets.NAMED, *profiles.SHIPPED])
        return {}, {"env": {"id": name}}
    shipped = presets.named(name)
    if "id" not in shipped["env"]:
        raise MikiriError(f"{name} names no game. Use it as in: train arena --preset {name}")
    return shipped, {"env": {"id": shipped["env"]["id"]}}
