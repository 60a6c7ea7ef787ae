"""From a capture to what the agent sees, and the readings that rewards come from."""

from collections.abc import Mapping

import cv2
import numpy as np
from jaxtyping import UInt8

from mikiri_actors.screen.hud import HudReader
from mikiri_actors.screen.hud.conditions import Capture, Picture, crop, shrunk
from mikiri_actors.screen.hud.numbers import Number, read_number
from mikiri_actors.screen.profile import Profile
from mikiri_core.spec import EnvSpec

_BLACK = 8


class FrameProcessor:
    def __init__(self, profile: Profile, spec: EnvSpec) -> None:
        self._view = profile.view
        self._shape = spec.images[0].shape
        self._hud = HudReader(profile.bars)
        self._numbers = profile.numbers
        self._before: Picture | None = None

    def see(self, picture: Picture) -> Capture:
        before, self._before = self._before, picture
        return read_hud(picture, self._hud, self._numbers)._replace(before=before)

    def frame(self, picture: Picture) -> UInt8[np.ndarray, "H W C"]:
        height, width, channels = self._shape
        small = shrunk(crop(picture, self._view), width, height)
        conversion = cv2.COLOR_BGR2RGB if channels == 3 else cv2.COLOR_BGR2GRAY
        return cv2.cvtColor(small, conversion).reshape(self._shape).astype(np.uint8, copy=False)


def read_hud(picture: Picture, bars: HudReader, numbers: Mapping[str, Number]) -> Capture:
    readings = bars.read(picture)
    values = {name: read_number(number, picture) for name, number in numbers.items()}
    # No icons is also what a menu shows, so it is 0 only while the rest of the HUD is there.
    no_icons = {name for name, value in values.items() if value == 0 and numbers[name].is_icons}
    if all(value is None or name in no_icons for name, value in (readings | values).items()):
        values = dict.fromkeys(values)
    if bars.in_grey:  # Icons may have vanished with their colour.
        values |= {name: None for name in no_icons if numbers[name].is_coloured}
    return Capture(picture, readings, values)


def hud_vector(capture: Capture, spec: EnvSpec) -> list[float]:
    """Each bar's or number's reading, and whether it is known."""
    values = map({**capture.readings, **capture.numbers}.get, spec.hud_readings)
    return [number for value in values for number in (value or 0, value is not None)]


def is_black(picture: Picture) -> bool:
    """As in a fade, or in every capture of a game in exclusive full screen."""
    # The second look is for a game of thin lines on black, which the first can miss.
    return all(picture[::step, ::step, :3].max() <= _BLACK for step in (16, 3))
