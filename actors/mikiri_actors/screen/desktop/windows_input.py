"""Keys and the mouse on Windows. Keys go as scan codes, so that DirectInput games see them."""

import threading
from collections import deque
from collections.abc import Collection
from ctypes import byref, sizeof
from ctypes.wintypes import MSG
from typing import Any

from mikiri_actors.screen.desktop import win32
from mikiri_actors.screen.desktop.codes import SCAN_CODES, WHEEL
from mikiri_actors.screen.desktop.interface import Stroke
from mikiri_actors.screen.desktop.windows_guard import Guard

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


class _Hook:
    """Swallows keys. Every key of the desktop waits for it, so it has a thread to itself."""

    def __init__(self, keys: Collection[str]) -> None:
        self.strokes: deque[Stroke] = deque()
        self._keys = {_virtual_key(key): key for key in keys}
        self._down: set[str] = set()
        self._callback, self._is_set = win32.HOOKPROC(self._hear), threading.Event()
        threading.Thread(target=self._serve, daemon=True).start()
        self._is_set.wait()

    def close(self) -> None:
        win32.UnhookWindowsHookEx(self._handle)

    def _serve(self) -> None:
        self._handle = win32.SetWindowsHookEx(win32.WH_KEYBOARD_LL, self._callback, None, 0)
        self._is_set.set()
        while win32.GetMessage(byref(MSG()), None, 0, 0) > 0:
            pass

    def _hear(self, code: int, message: int, event: Any) -> int:
        if code != win32.HC_ACTION or not (key := self._keys.get(event[0].virtual_key)):
            return int(win32.CallNextHookEx(None, code, message, event))
        # A key that is held repeats.
        if (down := not event[0].flags & win32.LLKHF_UP) != (key in self._down):
            self._down ^= {key}
            self.strokes.append(Stroke(key, down))
        return 1


class WindowsInput:
    def __init__(self) -> None:
        self._was_down: dict[str, bool] = {}
        self._hook: _Hook | None = None
        self._guard: Guard | None = None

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
        # A swallowed key never shows in the polled state. Should Windows drop the hook, it will.
        hooked = self._hook.strokes if self._hook else deque()
        strokes = [hooked.popleft() for _ in range(len(hooked))]
        return strokes + [Stroke(key, down) for key in keys for down in self._moves(key)]

    def swallow(self, keys: Collection[str]) -> None:
        self._hook = _Hook(keys)

    def guard(self, window: int) -> None:
        self._guard = self._guard or Guard()
        self._guard.keep_in_english(window)

    def close(self) -> None:
        self._was_down.clear()
        if self._guard:
            self._guard.close()
        if self._hook:
            self._hook.close()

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
