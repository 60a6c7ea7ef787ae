"""Keys and mouse buttons on X11: sent through XTEST, and heard through XInput."""

import struct
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from Xlib import X, error
from Xlib.display import Display
from Xlib.ext import ge, xinput

from mikiri_actors.screen.desktop.codes import BUTTON_CODES, KEY_CODES
from mikiri_actors.screen.desktop.interface import Stroke
from mikiri_core.errors import MikiriError

_KEYCODES = {key: code + 8 for key, code in KEY_CODES.items()}  # X reserves the first eight.
_RAW_STROKES = {
    (event, code): Stroke(key, down)
    for event, codes, down in (
        (xinput.RawKeyPress, _KEYCODES, True),
        (xinput.RawKeyRelease, _KEYCODES, False),
        (xinput.RawButtonPress, BUTTON_CODES, True),
        (xinput.RawButtonRelease, BUTTON_CODES, False),
    )
    for key, code in codes.items()
}
_RAW_EVENT = struct.Struct("=HII")  # Device, time and code, which python-xlib leaves as bytes.

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _connect() -> Any:
    try:
        display = Display()
    except (error.DisplayError, OSError) as problem:
        raise MikiriError(
            f"Cannot open the X11 display ({problem}). Run this on the desktop that shows the game."
        ) from problem
    if not (display.has_extension("XTEST") and display.has_extension(xinput.extname)):
        display.close()
        raise MikiriError("This X11 display cannot be sent keys. Enable XTEST and XInput on it.")
    return display


def interruptible(method: Callable[_P, _T]) -> Callable[_P, _T]:
    """Ctrl-C inside python-xlib can make its next request, a key's release, spin for ever."""

    @wraps(method)
    def guarded(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return method(*args, **kwargs)
        except (KeyboardInterrupt, SystemExit):
            self: Any = args[0]
            self._open_connection()
            raise

    return guarded


class X11Input:
    def __init__(self) -> None:
        self._open_connection()

    def _open_connection(self) -> None:
        self._display = _connect()
        self._root = self._display.screen().root
        self._listening = False

    def down(self, key: str) -> bool:
        self._send(key, X.KeyPress, X.ButtonPress)
        return True

    def up(self, key: str) -> None:
        self._send(key, X.KeyRelease, X.ButtonRelease)

    @interruptible
    def strokes(self, keys: Collection[str]) -> list[Stroke]:
        if not self._listening:
            self._listen()
        events = [self._display.next_event() for _ in range(self._display.pending_events())]
        strokes = [
            _RAW_STROKES.get((event.evtype, _RAW_EVENT.unpack_from(event.data)[2]))
            for event in events
            if event.type == ge.GenericEventCode
        ]
        return [stroke for stroke in strokes if stroke and stroke.key in keys]

    def close(self) -> None:
        self._display.close()

    @interruptible
    def _send(self, key: str, key_event: int, button_event: int) -> None:
        if key in BUTTON_CODES:
            self._display.xtest_fake_input(button_event, BUTTON_CODES[key])
        else:
            self._display.xtest_fake_input(key_event, _KEYCODES[key])
        # The server may drop what a killed client had only flushed.
        self._display.sync()

    def _listen(self) -> None:
        """Raw events are queued, so that no tap is lost, and auto-repeat makes none.

        They pass a game's grab of the keyboard from version 2.1 on; python-xlib asks for 2.0.
        """
        xinput.XIQueryVersion(
            display=self._display.display,
            opcode=self._display.display.get_extension_major(xinput.extname),
            major_version=2,
            minor_version=1,
        )
        presses = xinput.RawKeyPressMask | xinput.RawButtonPressMask
        releases = xinput.RawKeyReleaseMask | xinput.RawButtonReleaseMask
        self._root.xinput_select_events([(xinput.AllMasterDevices, presses | releases)])
        self._display.sync()
        self._listening = True
