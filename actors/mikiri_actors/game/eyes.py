"""From a capture to what the agent and the referee see."""

import cv2
import numpy as np
from jaxtyping import UInt8

from mikiri_actors.game.conditions import Picture, Sight, crop
from mikiri_actors.game.hud import HudReader
from mikiri_actors.game.profile import Profile
from mikiri_core.manifest import Contract

# Averaging every pixel of a large view takes milliseconds. This many a side, for each pixel of
# the frame, look the same.
_OVERSAMPLING = 4
_BLACK = 8


class Eyes:
    def __init__(self, profile: Profile, contract: Contract) -> None:
        self._view = profile.view
        self._shape = contract.frame
        self._hud = HudReader(profile.bars)

    def see(self, picture: Picture) -> Sight:
        return Sight(picture, self._hud.read(picture))

    def frame(self, picture: Picture) -> UInt8[np.ndarray, "H W C"]:
        height, width, channels = self._shape
        larger = cv2.resize(
            crop(picture, self._view), (_OVERSAMPLING * width, _OVERSAMPLING * height)
        )
        small = cv2.resize(larger, (width, height), interpolation=cv2.INTER_AREA)
        conversion = cv2.COLOR_BGRA2RGB if channels == 3 else cv2.COLOR_BGRA2GRAY
        return cv2.cvtColor(small, conversion).reshape(self._shape).astype(np.uint8, copy=False)


def is_black(picture: Picture) -> bool:
    """As in a fade, or in every capture of a game in exclusive full screen."""
    return bool(picture[::16, ::16, :3].max() <= _BLACK)
