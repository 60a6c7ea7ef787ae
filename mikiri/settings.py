"""From what the user typed to a run's config and folder."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from mikiri import presets, profiles
from mikiri.ignored import ignored_settings
from mikiri_actors.envs.atari import check_game
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.config.run import GYM, REAL_GAME, BudgetConfig, Config
from mikiri_core.config.schema import Key, flat, merged, nested, read_toml
from mikiri_core.errors import MikiriError
from mikiri_core.gpu_check import find_gpu
from mikiri_core.spec import EnvSpec
from mikiri_learner.algorithms import checked_config

RUNS = Path("runs")
SCARCE = "scarce"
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
        except (ValueError, RecursionError):
            value = text
        layers.append(_undotted({key: value}))
    return merged(*layers)


def _undotted(values: Mapping[str, Any]) -> dict[str, Any]:
    return nested({tuple(key.split(".")): value for key, value in values.items()})


def is_file(target: str) -> bool:
    return target.lower().endswith(".toml") or Path(target).is_file()


def with_flags(settings: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """Adds the options of `train` that are short for a setting. It ignores all others."""
    given = {key: flags[flag] for flag, key in _FLAGS.items() if flags.get(flag) is not None}
    return merged(_undotted(settings), _undotted(given))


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


class Request(NamedTuple):
    config: Config
    asked: dict[str, dict[str, Any]]  # What the target and any preset hold, for the run to keep.
    base: dict[str, Any]  # What the user's layers were put over.
    layers: list[dict[str, Any]]  # Those that the user wrote.

    def refuse_ignored(self, spec: EnvSpec, has_own_redis: bool) -> None:
        layers = [flat(layer) for layer in self.layers]

        def said_in(key: Key) -> int:
            return max((n for n, layer in enumerate(layers) if key in layer), default=-1)

        plain = checked_config(merged(self.base, {"env": {"id": self.config.env.id}}), _SOURCE)
        before = flat(plain.model_dump())
        changed = [k for k, now in flat(self.config.model_dump()).items() if now != before.get(k)]
        for ignored in ignored_settings(self.config, spec, has_own_redis):
            for key in (key for key in changed if ".".join(key[:2]) in ignored.keys):
                # A file's settings for one choice do not stand in the way of trying another.
                if said_in(key) >= max(0, said_in(ignored.follows_from)):
                    raise MikiriError(f"{'.'.join(key)} would do nothing: {ignored.reason}.")


def request(
    target: str,
    overrides: Mapping[str, Any],
    folder: RunFolder | None = None,
    preset: str | None = None,
    head_start: Mapping[str, Any] | None = None,
) -> Request:
    """Later ones win: the layers and the target's preset, or the run's own settings if it has
    begun; the target's file; `preset`; `overrides`.

    `head_start` is given where the agent can already play, and holds what it was made with.
    """
    shipped, of_target = _of_target(target)
    _checked_alone(merged(shipped, of_target), target)
    asked = {"target": of_target}
    if preset:
        asked["preset"] = (
            presets.from_file(Path(preset)) if is_file(preset) else presets.named(preset)
        )
    layers, kept = list(asked.values()), to_jsonable_python(asked)
    if folder and folder.holds_a_run:
        base, before = folder.config().model_dump(), folder.launch().asked
        if _is_profile(target):  # A reward term that is gone takes its weight with it.
            terms, learner = of_target["learner"]["reward_weights"], base["learner"]
            learner["reward_weights"] = {
                t: w for t, w in learner["reward_weights"].items() if t in terms
            }
        layers, kept = _edits(asked, before), before | kept
    else:
        shipped = merged(shipped, head_start or {})
        wish = _checked_alone(merged(shipped, *layers, overrides), _SOURCE)
        kind = wish.env.id.rpartition(":")[0].partition(":")[0] or "ale"
        has_gpu = wish.cluster.device != "cpu" and find_gpu().is_usable
        variants = [wish.learner.algo, *["gpu"] * has_gpu]
        is_scarce = (preset or "").lower() == SCARCE
        base = merged(_defaults(kind, variants, is_scarce, head_start is not None), shipped)
        if is_scarce:
            # The rest is among the defaults, where the algorithm and the hardware can vary it.
            layers[1] = {"learner": {"algo": wish.learner.algo}}
    layers.append(dict(overrides))
    values = merged(base, *layers)
    # A new budget replaces the old one whole, or an old limit would still end the run.
    for layer in layers:
        values["budget"] = layer.get("budget", values.get("budget", {}))
    if preset and not is_file(preset):  # A recipe may hold more than a game has use for.
        del layers[1]
    return Request(checked_config(values, _SOURCE), kept, base, layers)


def _checked_alone(values: Mapping[str, Any], source: str) -> Config:
    """Without what must fit the encoder or the count of games, which a later layer may give."""
    fitted = {"network": "channels", "cluster": "actors"}
    kept = {
        name: {key: each for key, each in table.items() if key != fitted[name]}
        for name, table in values.items()
        if name in fitted and isinstance(table, dict)
    }
    return checked_config({**values, **kept}, source)


def _defaults(kind: str, variants: list[str], is_scarce: bool, is_ahead: bool) -> dict[str, Any]:
    """`variants` are the algorithm, and "gpu" if there is one."""
    recipe = SCARCE if is_scarce or kind == "game" else kind
    names = [SCARCE, kind] if kind == "game" else [kind, recipe]
    names += ["head-start"] * is_ahead + variants[:1]
    return presets.layers(*names, *(f"{recipe}-{variant}" for variant in variants))


def resolve(
    target: str,
    overrides: Mapping[str, Any],
    folder: RunFolder | None = None,
    preset: str | None = None,
) -> Config:
    return request(target, overrides, folder, preset).config


def _edits(
    asked: Mapping[str, dict[str, Any]], before: Mapping[str, dict[str, Any]]
) -> list[dict[str, Any]]:
    """Only what is new in the files, since the rest may have been overridden on purpose."""
    edited: set[Key] = set()
    for name, layer in asked.items():
        then = flat(before.get(name, {}))
        edited |= {
            key for key, now in flat(to_jsonable_python(layer)).items() if now != then.get(key)
        }
        if layer.get("budget") != before.get(name, {}).get("budget"):
            edited |= {("budget", limit) for limit in BudgetConfig.model_fields}
    return [
        nested({key: value for key, value in flat(layer).items() if key in edited})
        for layer in asked.values()
    ]


def profile_of(target: str, config: Config) -> str:
    """The name or whole path of a real game's profile."""
    if is_file(target) and _is_profile(target):
        return str(Path(target).absolute())
    return config.env.id.removeprefix(REAL_GAME)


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
