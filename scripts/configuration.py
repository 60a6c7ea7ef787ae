"""Prints docs/configuration.md, whose tables come from the config model."""

import json

from pydantic import BaseModel

from mikiri.settings import FAMILIES
from mikiri_core.config import Config
from mikiri_core.schema import read_toml

INTRODUCTION = """\
# Configuration

<!-- Made by: .venv/bin/python scripts/configuration.py > docs/configuration.md -->

Change a setting with `--set`, or train from a TOML file that names a game:

```sh
mikiri train pong --set learner.gamma=0.98 --set network.channels=[32,48,48]
mikiri train my-pong.toml
```

```toml
[env]
id = "pong"

[learner]
gamma = 0.98
```

Later layers win: the defaults, the preset, the file, `--set`, and then flags such as `--seed`. A
resumed run starts from its own `config.toml` in place of the preset. It refuses a change to `seed`,
`network`, or to `id`, `size`, `colour`, `stack` or `options` under `env`. Files are UTF-8, of at
most 1 MiB.

The defaults are the recipe for every ALE game. The `gym:` and `game:` columns give what Gymnasium
environments and [real games](real-games.md) use where it differs.
"""


def shown(value: object) -> str:
    return "" if value is None else f"`{json.dumps(value, default=str)}`"


def page() -> str:
    presets = [read_toml(path) for path in FAMILIES.values()]
    head = ["Key", "Default", *(f"`{prefix}`" for prefix in FAMILIES), "Meaning"]
    tables: dict[str, type[BaseModel]] = {"": Config}
    for name, field in Config.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            tables[name] = field.annotation

    lines = [INTRODUCTION]
    for table, model in tables.items():
        rows = [head, ["---"] * len(head)]
        for name, field in model.model_fields.items():
            if field.description:
                default = None if field.is_required() else field.default
                values = [default, *(preset.get(table, {}).get(name) for preset in presets)]
                rows.append([f"`{name}`", *map(shown, values), field.description])
        lines += [f"## {table or 'Top level'}\n", *(f"| {' | '.join(row)} |" for row in rows), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
