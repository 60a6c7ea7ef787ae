"""Where each key is. A name means a place on a US keyboard, whatever the user's layout."""


def _row(first_code: int, names: str) -> dict[str, int]:
    return {name: code for code, name in enumerate(names.split(), first_code)}


# Linux's event codes, which but for the arrows are also the scan codes that Windows is sent.
# Home, End, right Ctrl and the other extended keys are left out, because pydirectinput sends them
# without their flag. So are the lock keys, whose effect would outlast their release.
KEY_CODES = {
    **_row(1, "esc 1 2 3 4 5 6 7 8 9 0 - = backspace"),
    **_row(15, "tab q w e r t y u i o p [ ] enter"),
    **_row(29, "ctrlleft a s d f g h j k l ; ' `"),
    **_row(42, "shiftleft \\ z x c v b n m , . / shiftright"),
    **_row(56, "altleft space"),
    **_row(59, "f1 f2 f3 f4 f5 f6 f7 f8 f9 f10"),
    **_row(87, "f11 f12"),
    "up": 103,
    "left": 105,
    "right": 106,
    "down": 108,
}
BUTTON_CODES = {"mouse_left": 1, "mouse_middle": 2, "mouse_right": 3}
KEYS = (*KEY_CODES, *BUTTON_CODES)
