"""What the host may ask of a desktop."""

from __future__ import annotations

from collections.abc import Collection
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol

from mikiri_actors.screen.desktop.screen import Watched, all_of_it

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from mikiri_actors.screen.desktop.capture import Meanwhile


class WindowState(StrEnum):
    """Whether the game can be played. Where several troubles hold, the first is reported."""

    READY = "ready"
    MISSING = "the game's window is not open"
    MINIMISED = "the game is minimised"
    UNFOCUSED = "the game does not have focus"
    OFF_SCREEN = "the game is partly off the screen"
    COVERED = "another window covers the game"


class Stroke(NamedTuple):
    key: str
    down: bool


class Motion(NamedTuple):
    """In the mouse's own counts, as a game with raw input sees them."""

    right: float
    down: float


class Obstacles(NamedTuple):
    """What can come between a host and a window on Windows, with no error from either."""

    scaled: bool  # The host is told scaled coordinates, not the screen's real pixels.
    outranked: bool  # The game runs as administrator, and the host does not.
    composing: bool  # An input method takes the game's letters.
    hdr: bool = False  # A display is in HDR, which changes captured colours.


class Input(Protocol):
    """What needs no window. Like a desktop, it belongs to one thread."""

    def up(self, key: str) -> None:
        """Releases a key or a mouse button, whichever window has focus."""

    def strokes(self, keys: Collection[str]) -> list[Stroke]:
        """How these keys went down and up, in any window, since the last call.

        The first call starts to listen. A key that is held goes down once.
        """

    def swallow(self, keys: Collection[str]) -> None:
        """Keeps these keys from every window, until `close`. `strokes` still tells of them."""

    def guard(self, window: int) -> None:
        """Keeps what is played in this window from setting off the system's own shortcuts.

        Call it often. `close` puts the user's settings back.
        """

    def close(self) -> None: ...


class Desktop(Input, Protocol):
    """One game's window. Press through a `Keyboard`, which adds the safety rules."""

    cover: str  # The name of the window that last covered the game.

    @property
    def window(self) -> int:
        """The system's number for the game's window, or 0 if none has been found."""

    def look(self, watched: Watched = all_of_it) -> WindowState:
        """Finds the window, again if it was reopened, and says whether it can be played."""

    def titles(self) -> list[str]:
        """Of every top-level window that could be a game, from the top down."""

    def has_focus(self) -> bool:
        """Whether a key would reach the game now. Much cheaper than `look`."""

    def grab(self, meanwhile: Meanwhile | None = None) -> NDArray[np.uint8] | None:
        """The screen over the client area, as (height, width, BGRA). The caller may keep it."""

    def down(self, key: str) -> bool:
        """Presses a key or a mouse button, and says whether it did.

        A button goes down only on the client area, to which the pointer is moved if need be.
        """

    def move(self, right: int, down: int) -> None:
        """Moves the mouse by so much."""

    def heard(self) -> list[Stroke | Motion]:
        """All that a person did since the last call, in any window. What we sent is left out.

        The first call starts to listen.
        """

    def point(self, at: tuple[float, float]) -> bool:
        """Moves the pointer to these fractions of the client area. False if it is not on it."""

    def obstacles(self) -> Obstacles | None:
        """None where the system cannot say, or the window is not open."""

    def keep_awake(self) -> None:
        """Holds off sleep, and X11's screen saver, until `close`. One call is enough."""


def trouble(desktop: Desktop, state: WindowState) -> str:
    """Why the game cannot be played, in one short line."""
    if state != WindowState.COVERED or not desktop.cover:
        return state.value
    return f"{state.value}: {''.join(filter(str.isprintable, desktop.cover))[:40]}"
