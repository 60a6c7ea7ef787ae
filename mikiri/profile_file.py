"""The profile on disk. Saving changes only what was changed, and loses nobody's file."""

import itertools
import re
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from mikiri import profiles
from mikiri_actors.screen.hud.numbers import with_fonts
from mikiri_actors.screen.profile import Profile
from mikiri_core.chunk import CAUSE_BYTES
from mikiri_core.config.schema import MAX_FILE_BYTES, parse_toml, read_toml, validated
from mikiri_core.errors import MikiriError

Draft = dict[str, Any]

# tomlkit gives these comments to the table before, where they would move or be deleted with it.
_COMMENTED_HEADER = re.compile(r"((?:^#.*\n)+)^(\[.*\])", re.MULTILINE)
_HEADER = re.compile(r"\n*^(\[.*\])", re.MULTILINE)


class ProfileFile:
    def __init__(self, name_or_path: str) -> None:
        source = profiles.find(name_or_path)
        if _is_shipped(source):
            names = (f"{source.stem}{f'-{n}' if n > 1 else ''}.toml" for n in itertools.count(1))
            self.path = next(path for path in map(Path, names) if not path.exists())
        else:
            self.path = source
        if _is_shipped(self.path):
            raise MikiriError("This is the folder of the shipped profiles. Calibrate in another.")
        if not self.path.parent.is_dir():
            raise MikiriError(f"There is no folder {self.path.parent}.")
        self._written: bytes | None = None
        if source.exists():
            if source.suffix.lower() in (".png", ".jpg", ".jpeg", ".bmp"):
                raise MikiriError(f"Name a profile first: mikiri calibrate my-game.toml {source}")
            self.draft = read_toml(source)
            validated(Profile, self.draft, source)
            self.draft = _with_whole_fonts(self.draft)
            self._text = source.read_text("utf-8-sig")
        elif source.suffix.lower() == ".toml":
            self.draft = {"name": source.stem, "window": "", "actions": {"wait": {}}}
            # In grey, an ordinary game's sprites can be as bright as their background.
            self.draft["train"] = {"env": {"colour": True}}
            self._text = ""
        else:
            raise MikiriError(f"{source}: a new profile's name ends in .toml.")

    def check_route_name(self, name: str) -> None:
        if not 0 < len(name.encode()) <= CAUSE_BYTES:
            raise MikiriError(f"A route's name takes 1 to {CAUSE_BYTES} bytes.")

    def text_of(self, draft: Draft) -> str:
        comments = {header: above for above, header in _COMMENTED_HEADER.findall(self._text)}
        document = tomlkit.parse(_COMMENTED_HEADER.sub(r"\2", self._text))
        # Numbers that share a font stay so until one of them changes.
        numbers = document.unwrap().get("numbers")
        is_same = numbers and with_fonts(numbers) == draft.get("numbers")
        _update(document, draft | {"numbers": numbers} if is_same else draft, ())
        text = _HEADER.sub(lambda m: f"\n\n{comments.get(m[1], '')}{m[1]}", document.as_string())
        return text.strip() + "\n"

    def edit(self, text: str) -> Draft:
        """Takes the file's text as the user has retyped it, comments and all."""
        draft = parse_toml(text, self.path.name)
        validated(Profile, draft, self.path.name)
        self._text = text
        return _with_whole_fonts(draft)

    def save(self, draft: Draft) -> Path | None:
        """Returns where the file that was there has been kept, if this page did not write it."""
        validated(Profile, draft, self.path.name)
        text = self.text_of(draft)
        if len(data := text.encode()) > MAX_FILE_BYTES:
            raise MikiriError("A profile may be at most 1 MiB.")
        path = self.path.resolve()
        try:
            old = path.read_bytes() if path.exists() else data
            backup = None if old in (data, self._written) else _write_new(path, "bak", old)
            _write_new(path, "part", data).replace(path)
        except OSError as error:
            raise MikiriError(f"Cannot save {self.path}: {error.strerror}.") from error
        self.draft, self._text, self._written = draft, text, data
        return backup


def _with_whole_fonts(draft: Draft) -> Draft:
    """The page teaches each number by itself."""
    return draft | {"numbers": with_fonts(draft["numbers"])} if "numbers" in draft else draft


def _is_shipped(path: Path) -> bool:
    return path.resolve().parent == Path(profiles.__file__).resolve().parent


def _write_new(beside: Path, suffix: str, data: bytes) -> Path:
    paths = (beside.with_name(f"{beside.name}.{n}.{suffix}") for n in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    with path.open("xb") as file:
        file.write(data)
    return path


def _update(
    table: MutableMapping[str, Any], values: Mapping[str, Any], at: tuple[str, ...]
) -> None:
    for key in table.keys() - values.keys():
        del table[key]
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(table.get(key), dict):
            _update(table[key], value, (*at, key))
        elif key not in table or table[key] != value:
            table[key] = _item(value, (*at, key))


def _item(value: Any, at: tuple[str, ...], inline: bool = False) -> Any:
    """Laid out as in the shipped profiles: an action or a condition takes one line."""
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(_item(each, at, inline=True) for each in value)
        return array.multiline(len(value) > 1 and isinstance(value[0], dict | list))
    if not isinstance(value, dict):
        return value
    inline |= at[:-1] == ("actions",) or (at[0], len(at)) == ("groups", 3)
    table = tomlkit.inline_table() if inline else tomlkit.table()
    table.update({key: _item(each, (*at, key), inline) for key, each in value.items()})
    return table
