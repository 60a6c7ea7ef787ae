"""From what the user typed to a run's config and folder."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mikiri_actors.gym import PREFIX as GYM
from mikiri_cluster.folder import RunFolder
from mikiri_core.config import Config
from mikiri_core.errors import MikiriError
from mikiri_core.schema import merged, read_toml, validated

PRESETS = Path(__file__).parent / "presets"
RUNS = Path("runs")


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
        for part in reversed(key.split(".")):
            value = {part: value}
        layers.append(value)
    return merged(*layers)


def is_file(target: str) -> bool:
    return target.lower().endswith(".toml") or Path(target).is_file()


def default_folder(target: str, seed: object) -> Path:
    name = Path(target).stem if is_file(target) else re.sub(r"[^\w.-]+", "-", target).lower()
    return RUNS / (name if seed is None else f"{name}-seed{seed}")


def resolve(target: str, overrides: Mapping[str, Any], folder: RunFolder) -> Config:
    """The preset, or the run's own settings if it has begun; then the file; then `overrides`."""
    asked = read_toml(Path(target)) if is_file(target) else _named(target)
    game = validated(Config, asked, target).env.id
    base = folder.config().model_dump() if folder.holds_a_run else _preset(target, game)
    values = merged(base, asked, overrides)
    # A new budget replaces the old one whole, or an old limit would still end the run.
    for layer in (asked, overrides):
        values["budget"] = layer.get("budget", values.get("budget", {}))
    return validated(Config, values, "The command line")


def _named(target: str) -> dict[str, Any]:
    if target.startswith(GYM):
        return {"env": {"id": target}}
    preset = _preset_file(target)
    return {"env": {"id": read_toml(preset)["env"]["id"] if preset else target.lower()}}


def _preset(target: str, game: str) -> dict[str, Any]:
    preset = (
        PRESETS / "gym.toml" if game.startswith(GYM) else _preset_file(target) or _preset_file(game)
    )
    return read_toml(preset) if preset else {}


def _preset_file(name: str) -> Path | None:
    presets = {path.stem: path for path in PRESETS.glob("*.toml") if path.stem != "gym"}
    return presets.get(name.lower())
