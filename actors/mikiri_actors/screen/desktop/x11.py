"""The game's window on X11."""

import time
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from Xlib import X, Xatom, error
from Xlib.ext import screensaver, shape
from Xlib.protocol import request, rq

from mikiri_actors.screen.desktop.capture import Meanwhile, Screen
from mikiri_actors.screen.desktop.codes import BUTTON_CODES
from mikiri_actors.screen.desktop.interface import WindowState
from mikiri_actors.screen.desktop.screen import Rect, Watched, all_of_it, title_matches
from mikiri_actors.screen.desktop.x11_input import X11Input, interruptible
from mikiri_core.errors import MikiriError

Window: TypeAlias = Any

# Any window can be destroyed between two requests about it.
_GONE = (error.BadWindow, error.BadDrawable)
_TITLE_WORDS = 256
_FRESH_S = 0.002  # Each question is costly, so a capture that follows a look takes its answers.


class _SuspendScreenSaver(rq.Request):  # type: ignore[misc]
    """Missing from python-xlib. The server undoes it when the client leaves, even by a kill."""

    _request = rq.Struct(rq.Card8("opcode"), rq.Opcode(5), rq.RequestLength(), rq.Card32("suspend"))


class X11Desktop(X11Input):
    def __init__(self, title: str) -> None:
        super().__init__()
        if self._display.query_extension("XWAYLAND"):
            super().close()
            raise MikiriError("Wayland does not let the screen be captured. Log in with X11.")
        self._title, self.cover = title, ""
        self._screen = Screen()

    def _open_connection(self) -> None:
        super()._open_connection()
        self._window: Window | None = None
        self._frames: dict[Window, Window] = {}
        self._just_seen: tuple[float, Rect] | None = None

    @property
    def window(self) -> int:
        return self._window.id if self._window else 0

    @interruptible
    def look(self, watched: Watched = all_of_it) -> WindowState:
        window, self._just_seen = self._find(), None
        if window is None:
            return WindowState.MISSING
        try:
            if window.get_attributes().map_state != X.IsViewable:
                return WindowState.MINIMISED
            if not self.has_focus():
                return WindowState.UNFOCUSED
            area = self._client_area(window)
            if not self._is_on_screen(area):
                return WindowState.OFF_SCREEN
            for other in self._shown(self._above(window)):
                if self._hides(other, area, watched):
                    self.cover = self._name_of(other)
                    return WindowState.COVERED
        except _GONE:
            return WindowState.MISSING
        self._just_seen = time.monotonic(), area
        return WindowState.READY

    def titles(self) -> list[str]:
        return [self._title_of(window) for window in reversed(self._top_levels())]

    @interruptible
    def has_focus(self) -> bool:
        window = self._window or self._find()
        focus = self._display.get_input_focus().focus
        if window is None or isinstance(focus, int):  # No focus, or one that follows the pointer.
            return False
        try:
            return focus == window or window in self._lineage(focus)
        except _GONE:
            return False

    @interruptible
    def grab(self, meanwhile: Meanwhile | None = None) -> NDArray[np.uint8] | None:
        if self._just_seen and time.monotonic() - self._just_seen[0] < _FRESH_S:
            return self._screen.grab(self._just_seen[1], meanwhile)
        window = self._window or self._find()
        try:
            if window is None or window.get_attributes().map_state != X.IsViewable:
                return None
            area = self._client_area(window)
        except _GONE:
            return None
        return self._screen.grab(area, meanwhile) if self._is_on_screen(area) else None

    def down(self, key: str) -> bool:
        return (key not in BUTTON_CODES or self._bring_pointer()) and super().down(key)

    @interruptible
    def point(self, at: tuple[float, float]) -> bool:
        window = self._window or self._find()
        if window is None:
            return False
        try:
            self._root.warp_pointer(*self._client_area(window).at(*at))
            return self._is_under_pointer(window)
        except _GONE:
            return False

    def obstacles(self) -> None:
        return None

    def keep_awake(self) -> None:
        if self._display.has_extension(screensaver.extname):
            opcode = self._display.display.get_extension_major(screensaver.extname)
            _SuspendScreenSaver(display=self._display.display, opcode=opcode, suspend=1)
            self._display.sync()

    def close(self) -> None:
        self._screen.close()
        super().close()

    def _find(self) -> Window | None:
        if self._window is None or not self._is_game(self._window):
            self._window = next(filter(self._is_game, reversed(self._top_levels())), None)
        return self._window

    def _top_levels(self) -> list[Window]:
        """From the bottom up. With no window manager, they are the root's own children."""
        stacking = self._display.get_atom("_NET_CLIENT_LIST_STACKING")
        managed = self._root.get_full_property(stacking, Xatom.WINDOW)
        if managed is None:
            return list(self._root.query_tree().children)
        return [self._display.create_resource_object("window", id_) for id_ in managed.value]

    def _is_game(self, window: Window) -> bool:
        return title_matches(self._title_of(window), self._title)

    def _title_of(self, window: Window) -> str:
        for atom in self._display.get_atom("_NET_WM_NAME"), Xatom.WM_NAME:
            try:
                name = window.get_property(atom, X.AnyPropertyType, 0, _TITLE_WORDS)
            except _GONE:
                return ""
            if name is not None and name.format == 8:
                encoding = "latin-1" if name.property_type == Xatom.STRING else "utf-8"
                return str(name.value.decode(encoding, "replace"))
        return ""

    def _client_area(self, window: Window) -> Rect:
        size = window.get_geometry()
        origin = self._root.translate_coords(window, 0, 0)
        return Rect.sized(origin.x, origin.y, size.width, size.height)

    def _is_on_screen(self, area: Rect) -> bool:
        size = self._root.get_geometry()
        screen = Rect.sized(0, 0, size.width, size.height)
        return all(screen.contains(*corner) for corner in area.corners())

    def _lineage(self, window: Window) -> list[Window]:
        """The window and its ancestors below the root. The last is the window manager's frame."""
        lineage = []
        while window != self._root:
            lineage.append(window)
            window = window.query_tree().parent
        return lineage

    def _above(self, window: Window) -> list[Window]:
        stack: list[Window] = self._root.query_tree().children
        if (frame := self._frames.get(window)) not in stack:
            self._frames = {window: (frame := self._lineage(window)[-1])}
        return stack[stack.index(frame) + 1 :] if frame in stack else []

    def _shown(self, windows: list[Window]) -> list[Window]:
        """All are asked about at once: a window manager keeps a dozen hidden ones on top."""
        ask = partial(request.GetWindowAttributes, display=self._display.display, defer=True)
        shown = []
        for window, answer in [(window, ask(window=window.id)) for window in windows]:
            with suppress(*_GONE):
                answer.reply()
                if answer.map_state == X.IsViewable and answer.win_class != X.InputOnly:
                    shown.append(window)
        return shown

    def _hides(self, other: Window, area: Rect, watched: Watched) -> bool:
        try:
            place = self._client_area(other)
            # An overlay lets clicks through by having no input shape.
            if not (area.overlap(place) and other.shape_get_rectangles(shape.SK.Input).rectangles):
                return False
            drawn = [
                Rect.sized(place.left + each.x, place.top + each.y, each.width, each.height)
                for each in other.shape_get_rectangles(shape.SK.Bounding).rectangles
            ]
        except _GONE:
            return False
        return any(part.overlap(each) for part in watched(area) for each in drawn)

    def _name_of(self, frame: Window) -> str:
        """A window manager's frame has no title. The window in it has, or else a class."""
        with suppress(*_GONE):
            inner = [each for each in self._top_levels() if self._lineage(each)[-1] == frame]
            for window in (*inner, frame):
                if name := self._title_of(window) or (window.get_wm_class() or [""])[-1]:
                    return name
        return ""

    @interruptible
    def _bring_pointer(self) -> bool:
        window = self._window or self._find()
        try:
            return window is not None and (self._is_under_pointer(window) or self.point((0.5, 0.5)))
        except _GONE:
            return False

    def _is_under_pointer(self, window: Window) -> bool:
        under = self._root
        while under and under != window:
            under = under.query_pointer().child
        return bool(under)
