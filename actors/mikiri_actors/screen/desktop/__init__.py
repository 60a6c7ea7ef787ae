"""The game's window, the keyboard and the mouse, on Windows and on X11.

Each platform's libraries are imported only when it is opened: they do not load on the other one,
and the watchdog, which opens the input alone, must start quickly.
"""

import sys
from contextlib import closing

from mikiri_actors.screen.desktop.interface import Desktop, Input, WindowState
from mikiri_core.errors import MikiriError

__all__ = ["Desktop", "Input", "WindowState", "open_desktop", "open_input", "window_titles"]

_UNSUPPORTED = "A real game can be played only on Windows, or on Linux with X11."


def open_desktop(title: str) -> Desktop:
    """The desktop of the window with this whole title, in any case, where * is any text.

    The window need not be open yet.
    """
    if sys.platform == "win32":
        from mikiri_actors.screen.desktop.windows import WindowsDesktop

        return WindowsDesktop(title)
    if sys.platform == "linux":
        from mikiri_actors.screen.desktop.x11 import X11Desktop

        return X11Desktop(title)
    raise MikiriError(_UNSUPPORTED)


def window_titles() -> list[str]:
    """Those of the open windows, from the top down."""
    with closing(open_desktop("")) as desktop:
        return list(dict.fromkeys(filter(None, map(str.strip, desktop.titles()))))


def open_input() -> Input:
    """The keyboard and the mouse, with no window."""
    if sys.platform == "win32":
        from mikiri_actors.screen.desktop.windows_input import WindowsInput

        return WindowsInput()
    if sys.platform == "linux":
        from mikiri_actors.screen.desktop.x11_input import X11Input

        return X11Input()
    raise MikiriError(_UNSUPPORTED)
