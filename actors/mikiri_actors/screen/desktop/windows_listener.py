"""Hears a person on Windows through raw input, which unlike a hook cannot delay the game."""

from collections.abc import Iterator
from ctypes import byref, sizeof
from ctypes.wintypes import MSG, UINT

from mikiri_actors.screen.desktop import win32
from mikiri_actors.screen.desktop.codes import SCAN_CODES
from mikiri_actors.screen.desktop.interface import Motion, Stroke
from mikiri_actors.screen.desktop.windows_input import OURS
from mikiri_core.errors import MikiriError

_KEYS = {code: key for key, code in SCAN_CODES.items()}
# In the order of their flags, each of which has a bit for down and the next for up.
_BUTTONS = "mouse_left", "mouse_right", "mouse_middle", "mouse_back", "mouse_forward"
_DESKTOP_PAGE, _MOUSE_AND_KEYBOARD = 1, (2, 6)
_PART_OF_A_SEQUENCE = 0xFF


class Listener:
    def __init__(self) -> None:
        self._window = win32.CreateWindowEx(
            0, "STATIC", None, *[0] * 5, win32.HWND_MESSAGE, 0, 0, 0
        )
        self._down: set[str] = set()
        if not (self._window and _register(win32.RIDEV_INPUTSINK, self._window)):
            raise MikiriError("Windows does not let mikiri hear the keyboard and the mouse.")

    def heard(self) -> list[Stroke | Motion]:
        heard: list[Stroke | Motion] = []
        message, raw, header = MSG(), win32.RAWINPUT(), sizeof(win32.RAWINPUTHEADER)
        while win32.PeekMessage(byref(message), self._window, 0, 0, win32.PM_REMOVE):
            room = UINT(sizeof(raw))
            if (
                message.message == win32.WM_INPUT
                and win32.GetRawInputData(
                    message.lParam, win32.RID_INPUT, byref(raw), byref(room), header
                )
                > 0
            ):
                is_mouse = raw.header.type == win32.INPUT_MOUSE
                part = raw.of.mouse if is_mouse else raw.of.keyboard
                if part.extra != OURS:
                    heard += _of_mouse(part) if is_mouse else self._of_keyboard(part)
            win32.DispatchMessage(byref(message))  # This frees the input.
        return heard

    def close(self) -> None:
        _register(win32.RIDEV_REMOVE, None)
        win32.DestroyWindow(self._window)

    def _of_keyboard(self, raw: win32.RAWKEYBOARD) -> Iterator[Stroke]:
        prefix = 0xE1 if raw.flags & win32.RI_KEY_E1 else 0xE0 if raw.flags & win32.RI_KEY_E0 else 0
        key, down = _KEYS.get(prefix << 8 | raw.scan), not raw.flags & win32.RI_KEY_BREAK
        # A key that is held repeats.
        if key and raw.virtual_key != _PART_OF_A_SEQUENCE and down != (key in self._down):
            self._down ^= {key}
            yield Stroke(key, down)


def _of_mouse(raw: win32.RAWMOUSE) -> Iterator[Stroke | Motion]:
    if (raw.dx or raw.dy) and not raw.flags & win32.MOUSE_MOVE_ABSOLUTE:
        yield Motion(raw.dx, raw.dy)
    for bit in range(2 * len(_BUTTONS)):
        if raw.buttons >> bit & 1:
            yield Stroke(_BUTTONS[bit // 2], down=not bit % 2)
    if raw.buttons & win32.RI_MOUSE_WHEEL:
        yield from (
            Stroke("wheel_up" if raw.wheel > 0 else "wheel_down", down) for down in (True, False)
        )


def _register(flags: int, window: int | None) -> bool:
    devices = (
        win32.RAWINPUTDEVICE(_DESKTOP_PAGE, each, flags, window) for each in _MOUSE_AND_KEYBOARD
    )
    return all(win32.RegisterRawInputDevices(each, 1, sizeof(each)) for each in devices)
