"""Where each key is. A name means a place on a US keyboard, whatever the user's layout."""


def _row(first_code: int, names: str) -> dict[str, int]:
    return {name: code for code, name in enumerate(names.split(), first_code)}


# Linux's event codes, which for these are also the scan codes that Windows is sent.
_PLAIN = {
    **_row(1, "esc 1 2 3 4 5 6 7 8 9 0 - = backspace"),
    **_row(15, "tab q w e r t y u i o p [ ] enter"),
    **_row(29, "ctrlleft a s d f g h j k l ; ' `"),
    **_row(42, "shiftleft \\ z x c v b n m , . / shiftright"),
    **_row(55, "numpad_multiply altleft space capslock"),
    **_row(59, "f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 numlock scrolllock"),
    **_row(71, "numpad7 numpad8 numpad9 numpad_subtract numpad4 numpad5 numpad6 numpad_add"),
    **_row(79, "numpad1 numpad2 numpad3 numpad0 numpad_decimal"),
    **_row(87, "f11 f12"),
}
# Linux's code, and Windows' with its prefix. The Windows key and Print Screen are left out,
# since the desktop takes them.
_EXTENDED = {
    "numpad_enter": (96, 0xE01C),
    "ctrlright": (97, 0xE01D),
    "numpad_divide": (98, 0xE035),
    "altright": (100, 0xE038),
    "home": (102, 0xE047),
    "up": (103, 0xE048),
    "pageup": (104, 0xE049),
    "left": (105, 0xE04B),
    "right": (106, 0xE04D),
    "end": (107, 0xE04F),
    "down": (108, 0xE050),
    "pagedown": (109, 0xE051),
    "insert": (110, 0xE052),
    "delete": (111, 0xE053),
    "pause": (119, 0xE11D),
    "menu": (127, 0xE05D),
}
KEY_CODES = _PLAIN | {key: linux for key, (linux, _) in _EXTENDED.items()}
SCAN_CODES = _PLAIN | {key: windows for key, (_, windows) in _EXTENDED.items()}
WHEEL = _row(4, "wheel_up wheel_down")  # To press one is to turn it a notch.
BUTTON_CODES = {
    **_row(1, "mouse_left mouse_middle mouse_right"),
    **WHEEL,
    **_row(8, "mouse_back mouse_forward"),
}
KEYS = (*KEY_CODES, *BUTTON_CODES)
