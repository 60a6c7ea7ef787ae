"""The names of the keys and mouse buttons that a profile may use."""

from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator

from mikiri_actors.screen.desktop.codes import KEYS
from mikiri_actors.screen.desktop.gamepad import PAD_INPUTS
from mikiri_core.errors import did_you_mean

__all__ = ["KEYS", "Key", "PadInput", "known_key"]


def known_key(name: str, known: Collection[str] = KEYS) -> str:
    """The name in lower case, or a ValueError that offers the nearest good one."""
    if name.lower() not in known:
        hint = did_you_mean(name, known) or f" The keys are: {' '.join(known)}"
        raise ValueError(f'unknown key "{name}".{hint}')
    return name.lower()


Key = Annotated[str, AfterValidator(lambda name: known_key(name))]
PadInput = Annotated[str, AfterValidator(lambda name: known_key(name, PAD_INPUTS))]
