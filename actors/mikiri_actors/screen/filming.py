"""Films fights as a person sees them, on a thread, so that no tick waits for the encoder."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from mikiri_actors.screen.hud.conditions import Picture
from mikiri_replay.hosts import MAX_FILM_BYTES, Film

if TYPE_CHECKING:
    from mikiri_actors.video import Video

HEIGHT = 270
MOST_WAITING = 20
_ROOM_FOR_AN_INDEX = 0.9

log = logging.getLogger("mikiri")


class Filming:
    """One film for each fight. Of a very long one, it keeps the start."""

    def __init__(self, scratch: Path, tick_s: float, take: Callable[[Film], object]) -> None:
        self._scratch, self._tick_s, self._take = scratch, tick_s, take
        self._thread, self._room = ThreadPoolExecutor(1), threading.Semaphore(MOST_WAITING)
        self._video: Video | None = None
        self._score, self._has_failed = 0.0, False
        self._thread.submit(self._guarded, self._open)

    def watch(self, picture: Picture, paid: dict[str, float], is_last: bool) -> None:
        # A busy machine drops pictures, and never a reward.
        kept = picture if self._room.acquire(blocking=False) else None
        self._thread.submit(self._guarded, lambda: self._add(kept, paid, is_last))

    def close(self) -> None:
        self._thread.shutdown()
        if self._video:
            self._guarded(self._video.close)
        self._scratch.unlink(missing_ok=True)

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            if not self._has_failed:
                work()
        except Exception as error:  # A film is not worth a night's play.
            self._has_failed = True
            log.warning(f"Fights are no longer filmed: {error}")

    def _open(self) -> None:
        from mikiri_actors.video import Video  # It loads FFmpeg, which is slow.

        self._video, self._score = Video(self._scratch, self._tick_s, 1, thrifty=True), 0.0

    def _add(self, picture: Picture | None, paid: dict[str, float], is_last: bool) -> None:
        assert self._video
        self._score += sum(paid.values())
        if picture is not None:
            self._room.release()
            if self._video.size_bytes < _ROOM_FOR_AN_INDEX * MAX_FILM_BYTES:
                self._video.add(as_rgb(picture, HEIGHT), paid)
        if is_last:
            self._video.close()
            if self._scratch.exists():
                self._take(Film(self._score, self._scratch.read_bytes()))
            self._open()


def as_rgb(picture: Picture, most_height: int) -> Picture:
    scale = min(1, most_height / len(picture))
    size = max(2, round(picture.shape[1] * scale)), max(2, round(len(picture) * scale))
    rgb: Picture = cv2.cvtColor(cv2.resize(picture, size), cv2.COLOR_BGRA2RGB)
    return rgb
