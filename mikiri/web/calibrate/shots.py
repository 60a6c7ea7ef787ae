"""The pictures of the game that the page works on: from files, or from its window."""

import itertools
import threading
import time
from contextlib import closing

import numpy as np

from mikiri_actors.screen.desktop import WindowState, open_desktop
from mikiri_actors.screen.hud.conditions import Picture
from mikiri_core.errors import MikiriError

MAX_SHOTS = 400
MAX_BYTES = 1_500_000_000
WAIT_S, LONGEST_RECORDING_S = 30, 300
_EVERY_S = 0.4


class Shots:
    def __init__(self) -> None:
        self._pictures: dict[int, Picture] = {}
        self._ids = itertools.count(1)
        self._lock = threading.Lock()

    def __getitem__(self, id_: int) -> Picture:
        if (picture := self._pictures.get(id_)) is None:
            raise MikiriError("That picture has been removed.")
        return picture

    def all(self) -> dict[int, Picture]:
        return self._pictures.copy()

    def room_for(self, picture: Picture) -> int:
        pictures = self.all().values()
        free = MAX_BYTES - sum(each.nbytes for each in pictures)
        return min(MAX_SHOTS - len(pictures), free // picture.nbytes)

    def add(self, picture: Picture) -> int:
        with self._lock:
            if self.room_for(picture) < 1:
                raise MikiriError(f"There is room for {MAX_SHOTS} pictures or 1.5 GB. Remove some.")
            self._pictures[id_ := next(self._ids)] = picture
            return id_

    def remove(self, id_: int) -> None:
        self._pictures.pop(id_, None)


def grab(title: str) -> Picture:
    """The screen where the window is, with whatever lies over it."""
    with closing(open_desktop(title)) as desktop:
        state, picture = desktop.look(), desktop.grab()
    if picture is None:
        reason = WindowState.OFF_SCREEN if state == WindowState.UNFOCUSED else state
        raise MikiriError(f'Cannot see "{title}": {reason}.')
    return picture


def record(title: str, shots: Shots) -> list[int]:
    """From when the user turns to the game until they leave it. A long game is thinned out."""
    pictures: list[Picture] = []
    every_s, began = _EVERY_S, time.monotonic()
    with closing(open_desktop(title)) as desktop:
        while (state := desktop.look()) != WindowState.READY:
            if state == WindowState.MISSING or time.monotonic() > began + WAIT_S:
                raise MikiriError(f"Nothing was recorded: {state}.")
            time.sleep(0.1)
        time.sleep(0.2)  # for the window to come to the front
        while desktop.look() == WindowState.READY:
            if (picture := desktop.grab()) is None:
                break
            if not (pictures and np.array_equal(picture, pictures[-1])):
                pictures.append(picture)
            # Half of the room is left for another recording.
            if len(pictures) > max(1, shots.room_for(picture) // 2):
                pictures, every_s = pictures[::-2][::-1], min(2, every_s * 2)
            if time.monotonic() > began + LONGEST_RECORDING_S:
                break
            time.sleep(every_s)
    return [shots.add(picture) for picture in pictures]
