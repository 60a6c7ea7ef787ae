"""Prints docs/configuration.md, whose tables come from the config model."""

import json

from pydantic import BaseModel

from mikiri import presets
from mikiri_core.config.schema import flat
from mikiri_learner.algorithms import config_model

# What each preset or layer is for, in the order in which they are laid over the defaults.
LAYERS = {
    "ale": "An ALE game",
    "gym": "A Gymnasium environment",
    "scarce": "`--preset scarce`, and a real game",
    "game": "A real game, over that",
    "head-start": "`--from` or `--demos`",
    "ac": "Actor-critic",
    "ale-ac": "Actor-critic on an ALE game",
    "scarce-ac": "Actor-critic with scarce steps",
    "ale-gpu": "An ALE game on a machine with a GPU, or `--preset gpu`",
}

INTRODUCTION = """\
# Configuration

<!-- Made by: .venv/bin/python scripts/configuration.py > docs/configuration.md -->

Change a setting with `--set`, or train from a TOML file that names a game:

```sh
mikiri train pong --set learner.gamma=0.98 --set network.channels=[32,48,128,16]
mikiri train my-pong.toml
```

```toml
[env]
id = "pong"

[learner]
gamma = 0.98
```

Later layers win: the defaults, the named preset, the file or profile, `--preset`, `--set`, and then
flags such as `--seed`. A resumed run [keeps its own settings](commands.md#stopping-and-going-on).
A file may start from a [preset](algorithm.md#presets), with `extends = "breakout-classic"`.
Files are UTF-8, of at most 1 MiB and 32 levels of nesting.

[Layers](#layers) change these defaults for each kind of game. A run's `config.toml` has its own.
"""


def shown(value: object) -> str:
    return "" if value is None else f"`{json.dumps(value, default=str)}`"


def page() -> str:
    head = ["Key", "Default", "Meaning"]
    tables: dict[str, type[BaseModel]] = {"": config_model()}
    for name, field in config_model().model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            tables[name] = field.annotation

    lines = [INTRODUCTION]
    for table, model in tables.items():
        rows = [head, ["---"] * len(head)]
        for name, field in model.model_fields.items():
            if field.description:
                default = None if field.is_required() else field.default
                rows.append([f"`{name}`", shown(default), field.description])
        lines += [f"## {table or 'Top level'}\n", *(f"| {' | '.join(row)} |" for row in rows), ""]
    lines += ["## Layers\n", "A new run takes those that apply to it. Later ones win.\n"]
    lines += ["| For | Changes |", "| --- | --- |"]
    for name, purpose in LAYERS.items():
        changes = flat(presets.named(name)).items()
        text = ", ".join(f"`{'.'.join(key)} = {json.dumps(value)}`" for key, value in changes)
        lines.append(f"| {purpose} | {text} |")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    print(page(), end="")
