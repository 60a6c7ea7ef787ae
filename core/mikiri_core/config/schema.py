"""Reading users' TOML into checked models, with errors that name the key."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError

from mikiri_core.errors import MikiriError, did_you_mean

MAX_FILE_BYTES = 1 << 20
BACKSLASH_HINT = "Text with a backslash goes in 'single quotes'."
# What reading stored JSON raises, if it is damaged.
UNREADABLE = ValueError, LookupError, TypeError, AttributeError

Model = TypeVar("Model", bound=BaseModel)


class Table(BaseModel):
    """A TOML table: unchangeable, with no unknown keys and no NaN."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise MikiriError(f"{path}: a settings file may be at most 1 MiB.")
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        raise MikiriError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise MikiriError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise MikiriError(f"{path}: {error}{_the_place(error, text)}") from error
    except RecursionError as error:
        raise MikiriError(f"{path}: its values are nested too deeply.") from error


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key, through nested tables."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_tables = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both_tables else value
    return result


def validated(model: type[Model], values: Mapping[str, Any], source: object) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also leaves a required one missing, and the misspelling says more.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            known, inside = list(_keys(model, values)), problem["input"]
            while key.lower() not in known and isinstance(inside, dict) and inside:
                part, inside = next(iter(inside.items()))
                key += f".{part}"
            detail = f'unknown key "{key}".{_nearest(key, known)}'
        else:
            reason = problem["msg"].removeprefix("Value error, ")
            reason = reason.replace("a valid tuple", "a list, in [brackets]")
            if problem["type"] not in ("value_error", "missing"):
                reason += f", not {problem['input']!r:.60}."
            detail = f"{key}: {reason}" if key else reason
        raise MikiriError(f"{source}: {detail}") from error


def first_difference(ours: Any, theirs: Any, key: str = "") -> tuple[str, Any, Any] | None:
    """The first dotted key at which two dumped models differ, and the two values."""
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return None if ours == theirs else (key, ours, theirs)
    for name in ours | theirs:
        if found := first_difference(ours.get(name), theirs.get(name), f"{key}.{name}".lstrip(".")):
            return found
    return None


def _the_place(error: tomllib.TOMLDecodeError, text: str) -> str:
    """The line that the error names, and what the eye would miss in it."""
    if not (place := re.search(r"line (\d+), column (\d+)", str(error))):
        return "."
    line = text.split("\n")[int(place[1]) - 1]
    found, hint = line[int(place[2]) - 1 :][:1], ""
    if "\\" in line:
        hint = f" {BACKSLASH_HINT}"
    elif not found.isascii():
        hint = f" The character there is: {unicodedata.name(found, ascii(found)).lower()}."
    return f", in `{''.join(filter(str.isprintable, line.strip()[:80]))}`.{hint}"


def _nearest(key: str, known: list[str]) -> str:
    # A right name in the wrong table is as common as a typo.
    name = key.rpartition(".")[2].lower()
    return next(
        (f' Did you mean "{other}"?' for other in known if other.rpartition(".")[2] == name),
        did_you_mean(key, known),
    )


def _keys(kind: Any, values: Any, prefix: str = "") -> Iterator[str]:
    """Every dotted key that a value of this type may hold, under the names that `values` uses."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is dict and isinstance(values, dict):
        for name, value in values.items():
            yield from _keys(arguments[1], value, f"{prefix}{name}.")
    elif origin in (list, tuple) and isinstance(values, list):
        for number, value in enumerate(values):
            yield from _keys(arguments[0], value, f"{prefix}{number}.")
    elif origin:
        for member in arguments:
            yield from _keys(member, values, prefix)
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield prefix + name
            value = values.get(name) if isinstance(values, dict) else None
            yield from _keys(field.annotation, value, f"{prefix}{name}.")
