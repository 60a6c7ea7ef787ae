"""Reading users' TOML into checked models, with errors that name the key."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from mikiri_core.errors import MikiriError, did_you_mean

MAX_FILE_BYTES, MAX_DEPTH = 1 << 20, 32
BACKSLASH_HINT = "Text with a backslash goes in 'single quotes'."
# What reading stored JSON raises, if it is damaged.
UNREADABLE = ValueError, LookupError, TypeError, AttributeError
_TOO_DEEP = f"values are nested too deeply. The limit is {MAX_DEPTH} levels."
_TOO_LARGE = "a whole number is too large. The limit is 64 bits."

Model = TypeVar("Model", bound=BaseModel)
Key = tuple[str, ...]  # A name may hold a dot, so the parts are kept apart.


class Table(BaseModel):
    """A TOML table: unchangeable, with no unknown keys and no NaN."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="wrap")
    @classmethod
    def _true_is_no_number(cls, given: Any, read: Callable[[Any], Any]) -> Any:
        if _has_lost_a_bool(given, value := read(given)):
            raise ValueError("give a number, not true or false.")
        return value


def _has_lost_a_bool(given: Any, value: Any) -> bool:
    if isinstance(given, dict) and isinstance(value, dict):
        given, value = list(given.values()), list(value.values())
    if isinstance(given, list | tuple) and isinstance(value, list | tuple):
        return any(map(_has_lost_a_bool, given, value))
    return isinstance(given, bool) and not isinstance(value, bool)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise MikiriError(f"{path}: a settings file may be at most 1 MiB.")
        return parse_toml(path.read_text(encoding="utf-8-sig"), path)
    except OSError as error:
        raise MikiriError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise MikiriError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from error


def parse_toml(text: str, source: object) -> dict[str, Any]:
    try:
        return within_limits(tomllib.loads(text), source)
    except tomllib.TOMLDecodeError as error:
        raise MikiriError(f"{source}: {error}{_the_place(error, text)}") from error
    except RecursionError as error:
        raise MikiriError(f"{source}: {_TOO_DEEP}") from error
    except ValueError as error:  # Python's own limit on the digits of a whole number.
        raise MikiriError(f"{source}: {_TOO_LARGE}") from error


def within_limits(values: dict[str, Any], source: object) -> dict[str, Any]:
    level: list[Any] = [values]
    for _ in range(MAX_DEPTH):
        if any(isinstance(each, int) and each.bit_length() > 64 for each in level):
            raise MikiriError(f"{source}: {_TOO_LARGE}")
        holders = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        )
        level = [inner for holder in holders for inner in holder]
    if level:
        raise MikiriError(f"{source}: {_TOO_DEEP}")
    return values


def flat(table: Mapping[str, Any]) -> dict[Key, Any]:
    """Every value that is not itself a table."""
    found: dict[Key, Any] = {}
    for name, value in table.items():
        inside = flat(value) if isinstance(value, dict) else {(): value}
        found |= {(name, *key): each for key, each in inside.items()}
    return found


def nested(values: Mapping[Key, Any]) -> dict[str, Any]:
    """The inverse of `flat`."""
    layers = []
    for key, value in values.items():
        for name in reversed(key):
            value = {name: value}
        layers.append(within_limits(value, "The settings"))
    return merged(*layers)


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


def differences(ours: Any, theirs: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each dotted key at which two dumped models differ, and the two values."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in ours | theirs:
            yield from differences(ours.get(name), theirs.get(name), f"{key}.{name}".lstrip("."))
    elif ours != theirs:
        yield key, ours, theirs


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
