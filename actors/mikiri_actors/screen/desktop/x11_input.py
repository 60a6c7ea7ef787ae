"""Keys and mouse buttons on X11: sent through XTEST, and heard through XInput."""

import struct
from collections.abc import Callable, Collection
from functools import wraps
from itertools import product
from typing import Any, ParamSpec, TypeVar

from Xlib import X, error
from Xlib.display import Display
from Xlib.ext import ge, xinput

from mikiri_actors.screen.desktop.codes import BUTTON_CODES, KEY_CODES
from mikiri_actors.screen.desktop.interface import Motion, Stroke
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
# python-xlib leaves a raw event as bytes. It begins with its code and the length of its mask.
_RAW_EVENT = struct.Struct("=6xI2xH8x")
_FIXED_POINT = struct.Struct("=iI")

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
        self._heard: list[Stroke | Motion] = []

    def down(self, key: str) -> bool:
        self._send(Stroke(key, True))
        return True

    def up(self, key: str) -> None:
        self._send(Stroke(key, False))

    def move(self, right: int, down: int) -> None:
        self._send(Motion(right, down))

    def strokes(self, keys: Collection[str]) -> list[Stroke]:
        return [each for each in self.heard() if isinstance(each, Stroke) and each.key in keys]

    @interruptible
    def heard(self) -> list[Stroke | Motion]:
        if not self._listening:
            self._listen()
        heard, self._heard = self._heard + self._pending(), []
        return heard

    def swallow(self, keys: Collection[str]) -> None:
        # With AnyModifier, one shortcut of the desktop's on that key would fail the whole grab.
        for code, modifiers in product(filter(None, map(_KEYCODES.get, keys)), range(256)):
            # The keyboard then waits for us, so that no other key's release is swallowed too.
            modes = X.GrabModeAsync, X.GrabModeSync
            self._root.grab_key(code, modifiers, False, *modes, onerror=lambda *_: True)
        self._display.sync()

    def guard(self, window: int) -> None:
        pass

    def close(self) -> None:
        self._display.close()

    @interruptible
    def _send(self, sent: Stroke | Motion) -> None:
        self._heard += self._pending()
        fake = self._display.xtest_fake_input
        if isinstance(sent, Motion):
            fake(X.MotionNotify, detail=True, x=sent.right, y=sent.down)  # `detail` is "relative".
        elif sent.key in BUTTON_CODES:
            fake(X.ButtonPress if sent.down else X.ButtonRelease, BUTTON_CODES[sent.key])
        else:
            fake(X.KeyPress if sent.down else X.KeyRelease, _KEYCODES[sent.key])
        # The server may drop what a killed client had only flushed.
        self._display.sync()
        # By now it has also told us of our own input, which is thus known from anyone else's.
        if sent in (since := self._pending()):
            since.remove(sent)
        self._heard += since

    def _pending(self) -> list[Stroke | Motion]:
        count = self._display.pending_events() if self._listening else 0
        events = [self._display.next_event() for _ in range(count)]
        if any(event.type == X.KeyPress for event in events):  # It is one that is swallowed.
            self._display.ungrab_keyboard(X.CurrentTime)
            self._display.sync()
        raw = (_read(event) for event in events if event.type == ge.GenericEventCode)
        return [each for each in raw if each]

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
        mask = presses | releases | xinput.RawMotionMask
        self._root.xinput_select_events([(xinput.AllMasterDevices, mask)])
        self._display.sync()
        self._listening = True


def _read(event: Any) -> Stroke | Motion | None:
    code, mask_words = _RAW_EVENT.unpack_from(event.data)
    if event.evtype != xinput.RawMotion:
        return _RAW_STROKES.get((event.evtype, code))
    # A mask of the axes that moved, their accelerated values, and then their raw ones.
    values_at = _RAW_EVENT.size + 4 * mask_words
    axes = int.from_bytes(event.data[_RAW_EVENT.size : values_at], "little")
    raw = _FIXED_POINT.iter_unpack(event.data[values_at + _FIXED_POINT.size * axes.bit_count() :])
    moved = (next(raw) if axes >> axis & 1 else (0, 0) for axis in range(2))
    return Motion(*(whole + part / 2**32 for whole, part in moved))
