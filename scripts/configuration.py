"""Prints docs/configuration.md, whose tables come from the config model."""

import json

from pydantic import BaseModel

from mikiri import presets
from mikiri_learner.algorithms import config_model

LAYERS = {"gym": "`gym:`", "game": "`game:`", "ac": "`ac`", "ale-ac": "`ac`, ALE", "gpu": "GPU"}

INTRODUCTION = """\
# Configuration

<!-- Made by: .venv/bin/python scripts/configuration.py > docs/configuration.md -->

Change a setting with `--set`, or train from a TOML file that names a game:

```sh
mikiri train pong --set learner.gamma=0.98 --set network.channels=[32,48,48,48]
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

The defaults are DQN's recipe for ALE games. The next columns give what Gymnasium environments,
[real games](real-games.md), actor-critic and an ALE game [on a GPU](algorithm.md#hardware) use
where it differs.
"""


def shown(value: object) -> str:
    return "" if value is None else f"`{json.dumps(value, default=str)}`"


def page() -> str:
    layers = [presets.layers(name) for name in LAYERS]
    head = ["Key", "Default", *LAYERS.values(), "Meaning"]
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
                values = [default, *(layer.get(table, {}).get(name) for layer in layers)]
                rows.append([f"`{name}`", *map(shown, values), field.description])
        lines += [f"## {table or 'Top level'}\n", *(f"| {' | '.join(row)} |" for row in rows), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
