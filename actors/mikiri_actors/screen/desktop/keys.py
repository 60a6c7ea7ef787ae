"""The names of the keys and mouse buttons that a profile may use."""

from typing import Annotated

from pydantic import AfterValidator

from mikiri_actors.screen.desktop.codes import KEYS
from mikiri_core.errors import did_you_mean

__all__ = ["KEYS", "Key", "known_key"]


def known_key(name: str) -> str:
    """The name in lower case, or a ValueError that offers the nearest good one."""
    if name.lower() not in KEYS:
        hint = did_you_mean(name, KEYS) or f" The keys are: {' '.join(KEYS)}"
        raise ValueError(f'unknown key "{name}".{hint}')
    return name.lower()


Key = Annotated[str, AfterValidator(known_key)]
