"""Settings by name. Those in `layers` follow from the kind of game and the algorithm."""

from pathlib import Path
from typing import Any

from mikiri_core.config.schema import merged, read_toml
from mikiri_core.errors import MikiriError, did_you_mean

NAMED = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
_LAYERS = {path.stem: path for path in Path(__file__).parent.glob("layers/*.toml")}
_ALIASES = {"gpu": "ale-gpu"}  # `--preset gpu` is for a GPU on another node.


def named(name: str) -> dict[str, Any]:
    if not (path := (NAMED | _LAYERS).get(_ALIASES.get(name.lower(), name.lower()))):
        raise MikiriError(f'Unknown preset "{name}".{did_you_mean(name, NAMED)}')
    return from_file(path)


def layers(*names: str) -> dict[str, Any]:
    """Those of these that exist, merged."""
    return merged(*(named(name) for name in names if name in NAMED | _LAYERS))


def from_file(path: Path) -> dict[str, Any]:
    """A file may start from a preset, with `extends = "NAME"`."""
    values = read_toml(path)
    parent = values.pop("extends", None)
    return merged(named(str(parent)), values) if parent else values
