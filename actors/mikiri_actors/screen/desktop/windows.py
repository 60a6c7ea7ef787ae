"""The game's window on Windows."""

from collections.abc import Callable
from ctypes import byref, create_unicode_buffer, sizeof
from ctypes.wintypes import DWORD, POINT, RECT

from mikiri_actors.screen.desktop import win32, windows_facts
from mikiri_actors.screen.desktop.capture import Checked, Meanwhile, Pixels, Screen
from mikiri_actors.screen.desktop.codes import BUTTON_CODES
from mikiri_actors.screen.desktop.interface import Motion, Obstacles, Stroke, WindowState
from mikiri_actors.screen.desktop.screen import Rect, Watched, all_of_it, title_matches
from mikiri_actors.screen.desktop.windows_input import WindowsInput
from mikiri_actors.screen.desktop.windows_listener import Listener

# Explorer, open at the game's folder, has the game's very title.
_EXPLORER_CLASS = "CabinetWClass"


class Dxgi:
    """Desktop duplication, of the main display. It is several times as fast as mss."""

    def __init__(self) -> None:
        import dxcam  # Even its import asks the graphics driver.

        self._camera = dxcam.create(output_color="BGRA", max_buffer_len=1)

    def grab(self, area: Rect) -> Pixels | None:
        display = Rect.sized(0, 0, self._camera.width, self._camera.height)
        if area.overlap(display) != area:
            return None
        picture: Pixels | None = self._camera.grab(tuple(area), new_frame_only=False)
        return picture

    def close(self) -> None:
        self._camera.release()


class WindowsDesktop(WindowsInput):
    def __init__(self, title: str) -> None:
        super().__init__()
        # First, since Windows scales every coordinate until the process is DPI-aware.
        self._screen = Screen(lambda: Checked(Dxgi))
        self._title, self.cover = title, ""
        self._window: int | None = None
        self._listener: Listener | None = None

    @property
    def window(self) -> int:
        return self._window or 0

    def look(self, watched: Watched = all_of_it) -> WindowState:
        window = self._find()
        if window is None:
            return WindowState.MISSING
        if win32.IsIconic(window):
            return WindowState.MINIMISED
        if not self.has_focus():
            return WindowState.UNFOCUSED
        area = _client_area(window)
        if not _is_on_screen(area):
            return WindowState.OFF_SCREEN
        for other in _top_levels(above=window):
            if _hides(other, area, watched):
                self.cover = _title_of(other) or _text(win32.GetClassName, other)
                return WindowState.COVERED
        return WindowState.READY

    def titles(self) -> list[str]:
        return [_title_of(window) for window in _top_levels() if not _is_cloaked(window)]

    def has_focus(self) -> bool:
        window = self._window or self._find()
        if window is None:
            return False
        return win32.GetForegroundWindow() == window and not win32.IsIconic(window)

    def grab(self, meanwhile: Meanwhile | None = None) -> Pixels | None:
        window = self._find()
        if window is None or win32.IsIconic(window):
            return None
        area = _client_area(window)
        return self._screen.grab(area, meanwhile) if _is_on_screen(area) else None

    def down(self, key: str) -> bool:
        return (key not in BUTTON_CODES or self._bring_pointer()) and super().down(key)

    def heard(self) -> list[Stroke | Motion]:
        self._listener = self._listener or Listener()
        return self._listener.heard()

    def point(self, at: tuple[float, float]) -> bool:
        window = self._window or self._find()
        if window is None:
            return False
        win32.SetCursorPos(*_client_area(window).at(*at))
        return _is_under_pointer(window)

    def obstacles(self) -> Obstacles | None:
        window = self._find()
        return None if window is None else windows_facts.obstacles(window)

    def keep_awake(self) -> None:
        win32.SetThreadExecutionState(
            win32.ES_CONTINUOUS | win32.ES_SYSTEM_REQUIRED | win32.ES_DISPLAY_REQUIRED
        )

    def close(self) -> None:
        win32.SetThreadExecutionState(win32.ES_CONTINUOUS)
        self._screen.close()
        if self._listener:
            self._listener.close()
        super().close()

    def _find(self) -> int | None:
        if self._window is None or not self._is_game(self._window):
            self._window = next(filter(self._is_game, _top_levels()), None)
        return self._window

    def _is_game(self, window: int) -> bool:
        return title_matches(_title_of(window), self._title)

    def _bring_pointer(self) -> bool:
        window = self._window or self._find()
        return window is not None and (_is_under_pointer(window) or self.point((0.5, 0.5)))


def _top_levels(above: int | None = None) -> list[int]:
    """From the top down."""
    windows = []

    def collect(window: int, _: int) -> bool:
        if window != above:
            windows.append(window)
        return window != above

    win32.EnumWindows(win32.WNDENUMPROC(collect), 0)
    return windows


def _title_of(window: int) -> str:
    """Nothing, for a window that cannot be a game."""
    if not win32.IsWindowVisible(window) or _text(win32.GetClassName, window) == _EXPLORER_CLASS:
        return ""
    return _text(win32.GetWindowText, window)


def _text(read: Callable[..., int], window: int) -> str:
    text = create_unicode_buffer(512)
    read(window, text, len(text))
    return str(text.value)


def _client_area(window: int) -> Rect:
    size, origin = RECT(), POINT()
    win32.GetClientRect(window, byref(size))
    win32.ClientToScreen(window, byref(origin))
    return Rect.sized(origin.x, origin.y, size.right, size.bottom)


def _visible_bounds(window: int) -> Rect:
    bounds = RECT()
    # GetWindowRect is the second choice because it includes an invisible border.
    if win32.DwmGetWindowAttribute(
        window, win32.DWMWA_EXTENDED_FRAME_BOUNDS, byref(bounds), sizeof(bounds)
    ):
        win32.GetWindowRect(window, byref(bounds))
    return Rect(bounds.left, bounds.top, bounds.right, bounds.bottom)


def _is_on_screen(area: Rect) -> bool:
    return all(
        win32.MonitorFromPoint(POINT(*corner), win32.MONITOR_DEFAULTTONULL)
        for corner in area.corners()
    )


def _is_cloaked(window: int) -> bool:
    """Suspended Store apps and windows on other virtual desktops are "visible" but not drawn."""
    cloaked = DWORD()
    win32.DwmGetWindowAttribute(window, win32.DWMWA_CLOAKED, byref(cloaked), sizeof(cloaked))
    return bool(cloaked.value)


def _hides(other: int, area: Rect, watched: Watched) -> bool:
    if not win32.IsWindowVisible(other) or _is_cloaked(other):
        return False
    if not area.overlap(bounds := _visible_bounds(other)):
        return False
    # An overlay is drawn with clear pixels, and lets clicks through there, or by its style.
    is_clear = win32.GetWindowLong(other, win32.GWL_EXSTYLE) & win32.WS_EX_MAY_BE_CLEAR
    overlaps = filter(None, (part.overlap(bounds) for part in watched(area)))
    return any(not is_clear or _window_at(POINT(*each.centre)) == other for each in overlaps)


def _window_at(point: POINT) -> int | None:
    window: int | None = win32.GetAncestor(win32.WindowFromPoint(point), win32.GA_ROOT)
    return window


def _is_under_pointer(window: int) -> bool:
    pointer = POINT()
    return (
        bool(win32.GetCursorPos(byref(pointer)))
        and _client_area(window).contains(pointer.x, pointer.y)
        and _window_at(pointer) == window
    )
