"""Turns off what Windows would make of an agent's keys, and turns it on again.

Nothing is written to the user's profile, so even after a power cut all is as it was.
"""

import time
from contextlib import ExitStack
from ctypes import sizeof
from ctypes.wintypes import DWORD, HANDLE

from mikiri_actors.screen.desktop import win32

# For StickyKeys, ToggleKeys and FilterKeys: the action that gets each one's settings, and their
# size in words. The next action sets them.
_SHORTCUTS = {0x3A: 2, 0x34: 2, 0x32: 6}
_IS_ON, _HAS_HOTKEY = 0x1, 0x4
_COMPOSED_LANGUAGES = 0x04, 0x11, 0x12  # Chinese, Japanese and Korean.
_US_ENGLISH = "00000409"
_MOST_LAYOUTS = 64
_LOOK_EVERY_S = 0.5


class Guard:
    def __init__(self) -> None:
        self._undo = ExitStack()
        self._english: int | None = None
        self._switched: set[int] = set()
        self._looks_at = 0.0
        for get, words in _SHORTCUTS.items():
            settings = (DWORD * words)(4 * words)
            # Someone who has the feature on relies on it.
            if _parameters(get, settings) and not settings[1] & _IS_ON:
                self._undo.callback(_parameters, get + 1, type(settings)(*settings))
                settings[1] &= ~_HAS_HOTKEY
                _parameters(get + 1, settings)

    def keep_in_english(self, window: int) -> None:
        """Closing the input method would not do, since a tap of Shift opens it again."""
        if not window or time.monotonic() < self._looks_at:
            return
        self._looks_at = time.monotonic() + _LOOK_EVERY_S
        thread = win32.GetWindowThreadProcessId(window, None)
        layout = thread and win32.GetKeyboardLayout(thread)
        if layout and layout & 0x3FF in _COMPOSED_LANGUAGES:
            self._english = self._english or self._load_english()
            if window not in self._switched:
                self._switched.add(window)
                self._undo.callback(_ask_for, window, layout)
            _ask_for(window, self._english)

    def close(self) -> None:
        self._undo.close()

    def _load_english(self) -> int:
        theirs = (HANDLE * _MOST_LAYOUTS)()
        win32.GetKeyboardLayoutList(len(theirs), theirs)
        english: int = win32.LoadKeyboardLayout(_US_ENGLISH, win32.KLF_NOTELLSHELL)
        if english not in theirs:
            self._undo.callback(win32.UnloadKeyboardLayout, english)
        return english


def _parameters(action: int, settings: object) -> bool:
    return bool(win32.SystemParametersInfo(action, sizeof(settings), settings, 0))  # type: ignore[arg-type]


def _ask_for(window: int, layout: int) -> None:
    win32.PostMessage(window, win32.WM_INPUTLANGCHANGEREQUEST, 0, layout)
