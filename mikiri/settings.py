"""From what the user typed to a run's config and folder."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mikiri import profiles
from mikiri_actors.atari import check_game
from mikiri_cluster.folder import RunFolder
from mikiri_core.config import GYM, REAL_GAME, Config
from mikiri_core.errors import MikiriError
from mikiri_core.schema import merged, read_toml, validated

PRESETS = Path(__file__).parent / "presets"
FAMILIES = {GYM: PRESETS / "gym.toml", REAL_GAME: PRESETS / "game.toml"}
NAMED = {path.stem: path for path in PRESETS.glob("*.toml") if path not in FAMILIES.values()}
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
    asked = _asked_for(target)
    game = validated(Config, asked, target).env.id
    base = folder.config().model_dump() if folder.holds_a_run else _preset(target, game)
    values = merged(base, asked, overrides)
    # A new budget replaces the old one whole, or an old limit would still end the run.
    for layer in (asked, overrides):
        values["budget"] = layer.get("budget", values.get("budget", {}))
    return validated(Config, values, "The command line")


def profile_of(target: str, config: Config) -> str:
    """The name or whole path of a real game's profile."""
    if is_file(target) and _is_profile(target):
        return str(Path(target).absolute())
    return config.env.id.removeprefix(REAL_GAME)


def _is_profile(target: str) -> bool:
    if is_file(target):
        return bool(read_toml(Path(target)).keys() & {"window", "actions"})
    return target.lower() in profiles.SHIPPED


def _asked_for(target: str) -> dict[str, Any]:
    if _is_profile(target):
        profile = profiles.load(target)
        game = {"env": {"id": REAL_GAME + profile.name}}
        return merged({"learner": {"reward_weights": profile.reward_weights}}, profile.train, game)
    if is_file(target):
        return read_toml(Path(target))
    if target.startswith(GYM):
        return {"env": {"id": target}}
    name = target.lower()
    if name not in NAMED:
        check_game(name, others=[*NAMED, *profiles.SHIPPED])
    return {"env": {"id": read_toml(NAMED[name])["env"]["id"] if name in NAMED else name}}


def _preset(target: str, game: str) -> dict[str, Any]:
    family = next((path for prefix, path in FAMILIES.items() if game.startswith(prefix)), None)
    path = family or NAMED.get(target.lower()) or NAMED.get(game)
    return read_toml(path) if path else {}
