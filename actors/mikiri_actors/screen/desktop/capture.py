"""Captures parts of the screen on a thread, so that keys can come up on time meanwhile."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Protocol

import mss
import numpy as np
from numpy.typing import NDArray

from mikiri_actors.screen.desktop.screen import Rect

Pixels = NDArray[np.uint8]
# Does what is due, and returns the seconds until more is.
Meanwhile = Callable[[], float]

LONGEST_CAPTURE_S = 2
# The first also loads the fast camera's library and driver, perhaps from a cold disk.
LONGEST_FIRST_CAPTURE_S = 30
# A game moves between two captures, so they are compared coarsely, and more than once.
COMPARISONS, MOST_DIFFERENCE, _CELLS, _DARK = 10, 8, 6, 4
_CHECK_S = 0.1

log = logging.getLogger("mikiri")


class Camera(Protocol):
    def grab(self, area: Rect) -> Pixels | None: ...

    def close(self) -> None: ...


class Mss:
    """It works anywhere. On Windows it is slow, and making one makes the process DPI-aware."""

    def __init__(self) -> None:
        self._capture = mss.MSS()

    def grab(self, area: Rect) -> Pixels | None:
        try:
            shot = self._capture.grab(area)
        except mss.ScreenShotError:
            # mss keeps buffers and handles that a change of resolution or a lock screen spoils.
            with suppress(mss.ScreenShotError):
                spoiled, self._capture = self._capture, mss.MSS()
                spoiled.close()
            return None
        return np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)

    def close(self) -> None:
        self._capture.close()


class Checked:
    """A fast camera, used once it has shown what mss shows, and dropped at its first error."""

    def __init__(self, open_fast: Callable[[], Camera], open_sure: Callable[[], Camera] = Mss):
        self._sure = open_sure()
        self._open_fast: Callable[[], Camera] | None = open_fast
        self._fast: Camera | None = None
        self._mismatches = 0
        self.is_fast = False

    def grab(self, area: Rect) -> Pixels | None:
        fast = self._try_fast(area)
        if fast is not None and self.is_fast:
            return fast
        sure = self._sure.grab(area)
        # Any broken camera would agree with a black screen.
        if fast is not None and sure is not None and (cells := _coarse(sure)).mean() > _DARK:
            is_whole = fast.shape == sure.shape
            self.is_fast = is_whole and np.abs(_coarse(fast) - cells).mean() < MOST_DIFFERENCE
            self._mismatches += not self.is_fast
            if self._mismatches == COMPARISONS:
                self._drop_fast("its pictures differ from the screen")
        return sure

    def close(self) -> None:
        self._sure.close()
        if self._fast:
            self._fast.close()

    def _try_fast(self, area: Rect) -> Pixels | None:
        if not self._open_fast:
            return None
        try:
            self._fast = self._fast or self._open_fast()
            return self._fast.grab(area)
        except Exception as error:  # Drivers fail in any way, and mss is there to stand in.
            self._drop_fast(f"{type(error).__name__}: {error}")
            return None

    def _drop_fast(self, reason: str) -> None:
        log.info(f"Fast capture is off ({reason}), so mss captures the screen.")
        fast, self._fast, self._open_fast, self.is_fast = self._fast, None, None, False
        with suppress(Exception):
            if fast:
                fast.close()


def _coarse(picture: Pixels) -> NDArray[np.float64]:
    rows = np.array_split(picture[::4, ::4, :3], _CELLS)
    cells = (cell for row in rows for cell in np.array_split(row, _CELLS, 1) if cell.size)
    return np.array([cell.mean((0, 1)) for cell in cells])


class Screen:
    """A camera belongs to the thread that made it."""

    def __init__(self, open_camera: Callable[[], Camera] = Mss) -> None:
        self._limit_s = LONGEST_FIRST_CAPTURE_S
        self._open(open_camera)

    def grab(self, area: Rect, meanwhile: Meanwhile | None = None) -> Pixels | None:
        picture = self._thread.submit(self.camera.grab, area)
        deadline, self._limit_s = time.monotonic() + self._limit_s, LONGEST_CAPTURE_S
        while time.monotonic() < deadline:
            if wait([picture], min(_CHECK_S, meanwhile() if meanwhile else math.inf)).done:
                return picture.result()
        # DXGI waits without end while the screen is locked.
        self._thread.submit(self.camera.close)
        self._thread.shutdown(wait=False)
        self._open(Mss)
        return None

    def close(self) -> None:
        self._thread.submit(self.camera.close).result()
        self._thread.shutdown()

    def _open(self, open_camera: Callable[[], Camera]) -> None:
        self._thread = ThreadPoolExecutor(1)
        self.camera = self._thread.submit(open_camera).result()
