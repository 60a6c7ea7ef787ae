"""Keys and the mouse on Windows. Keys go as scan codes, so that DirectInput games see them."""

from collections.abc import Collection
from ctypes import sizeof

from mikiri_actors.screen.desktop import win32
from mikiri_actors.screen.desktop.codes import SCAN_CODES, WHEEL
from mikiri_actors.screen.desktop.interface import Stroke

# It marks what we send, and comes back with it in raw input.
OURS = 0x6D696B69

# A scan code gives no virtual key for these, or gives the one that they have without Num Lock.
_VIRTUAL_KEYS = {
    **{"mouse_left": 0x01, "mouse_right": 0x02, "mouse_middle": 0x04},
    **{"mouse_back": 0x05, "mouse_forward": 0x06, "pause": 0x13, "numlock": 0x90},
    **{f"numpad{digit}": 0x60 + digit for digit in range(10)},
    **{"numpad_decimal": 0x6E},
}
# The flag that presses each, and its number among the side buttons. The next bit releases it.
_BUTTONS = {
    **{"mouse_left": (0x2, 0), "mouse_right": (0x8, 0), "mouse_middle": (0x20, 0)},
    **{"mouse_back": (0x80, 1), "mouse_forward": (0x80, 2)},
}
_IS_DOWN = 0x8000
_WENT_DOWN_SINCE_ASKED = 0x1


class WindowsInput:
    def __init__(self) -> None:
        self._was_down: dict[str, bool] = {}

    def down(self, key: str) -> bool:
        if key in WHEEL:
            notch = win32.WHEEL_DELTA * (1 if key == "wheel_up" else -1)
            return _send_mouse(flags=win32.MOUSEEVENTF_WHEEL, data=notch)
        return _send_stroke(key, down=True)

    def up(self, key: str) -> None:
        if key not in WHEEL:
            _send_stroke(key, down=False)

    def move(self, right: int, down: int) -> None:
        _send_mouse(flags=win32.MOUSEEVENTF_MOVE, dx=right, dy=down)

    def strokes(self, keys: Collection[str]) -> list[Stroke]:
        return [Stroke(key, down) for key in keys for down in self._moves(key)]

    def close(self) -> None:
        self._was_down.clear()

    def _moves(self, key: str) -> list[bool]:
        """Another program can take the "since asked" bit, so poll faster than a finger taps.

        A registered hotkey would be queued, but would not fire while the agent holds Shift.
        """
        state = win32.GetAsyncKeyState(_virtual_key(key))
        was_down, is_down = self._was_down.get(key), bool(state & _IS_DOWN)
        self._was_down[key] = is_down
        if was_down is None:  # The first answer tells of the past.
            return []
        if was_down != is_down:
            return [is_down]
        return [True, False] if not is_down and state & _WENT_DOWN_SINCE_ASKED else []


def _virtual_key(key: str) -> int:
    known = _VIRTUAL_KEYS.get(key)
    return known or int(win32.MapVirtualKey(SCAN_CODES[key], win32.MAPVK_VSC_TO_VK_EX))


def _send_stroke(key: str, down: bool) -> bool:
    if key in _BUTTONS:
        flag, side = _BUTTONS[key]
        return _send_mouse(flags=flag if down else flag << 1, data=side)
    prefix, scan = divmod(SCAN_CODES[key], 0x100)
    # SendInput has no flag for the prefix of Pause, which so goes by its virtual key.
    by_prefix = {0: 0, 0xE0: win32.KEYEVENTF_EXTENDEDKEY}
    flags = win32.KEYEVENTF_SCANCODE | by_prefix[prefix] if prefix in by_prefix else 0
    flags |= 0 if down else win32.KEYEVENTF_KEYUP
    stroke = win32.KEYBDINPUT(
        _virtual_key(key), scan if prefix in by_prefix else 0x45, flags, extra=OURS
    )
    return _send(win32.INPUT(win32.INPUT_KEYBOARD, win32.SENT(keyboard=stroke)))


def _send_mouse(**fields: int) -> bool:
    sent = win32.SENT(mouse=win32.MOUSEINPUT(extra=OURS, **fields))
    return _send(win32.INPUT(win32.INPUT_MOUSE, sent))


def _send(event: win32.INPUT) -> bool:
    return bool(win32.SendInput(1, event, sizeof(event)))
