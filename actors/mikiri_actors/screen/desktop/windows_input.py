"""Keys and mouse buttons on Windows, sent as scan codes so that DirectInput games see them."""

from collections.abc import Collection

import pydirectinput

from mikiri_actors.screen.desktop import win32
from mikiri_actors.screen.desktop.codes import BUTTON_CODES, KEY_CODES
from mikiri_actors.screen.desktop.interface import Stroke

# These have no scan code of their own from which to look the virtual key up.
_VIRTUAL_KEYS = {
    "mouse_left": 0x01,
    "mouse_right": 0x02,
    "mouse_middle": 0x04,
    "left": 0x25,
    "up": 0x26,
    "right": 0x27,
    "down": 0x28,
}
_IS_DOWN = 0x8000
_WENT_DOWN_SINCE_ASKED = 0x1


class WindowsInput:
    def __init__(self) -> None:
        pydirectinput.PAUSE = 0
        # The fail-safe raises even in a release, which would leave the key held.
        pydirectinput.FAILSAFE = False
        self._was_down: dict[str, bool] = {}

    def down(self, key: str) -> bool:
        if key in BUTTON_CODES:
            pydirectinput.mouseDown(button=key.removeprefix("mouse_"))
            return True
        return bool(pydirectinput.keyDown(key))

    def up(self, key: str) -> None:
        if key in BUTTON_CODES:
            pydirectinput.mouseUp(button=key.removeprefix("mouse_"))
        else:
            pydirectinput.keyUp(key)

    def strokes(self, keys: Collection[str]) -> list[Stroke]:
        return [Stroke(key, down) for key in keys for down in self._moves(key)]

    def close(self) -> None:
        self._was_down.clear()

    def _moves(self, key: str) -> list[bool]:
        """Another program can take the "since asked" bit, so poll faster than a finger taps.

        A registered hotkey would be queued, but would not fire while the agent holds Shift.
        """
        virtual_key = _VIRTUAL_KEYS.get(key) or win32.MapVirtualKey(
            KEY_CODES[key], win32.MAPVK_VSC_TO_VK_EX
        )
        state = win32.GetAsyncKeyState(virtual_key)
        was_down, is_down = self._was_down.get(key), bool(state & _IS_DOWN)
        self._was_down[key] = is_down
        if was_down is None:  # The first answer tells of the past.
            return []
        if was_down != is_down:
            return [is_down]
        return [True, False] if not is_down and state & _WENT_DOWN_SINCE_ASKED else []
