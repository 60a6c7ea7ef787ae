"""Screenshots, as people save them."""

import math
import warnings
from collections.abc import Mapping
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mikiri_actors.screen.hud import Bar, HudReader
from mikiri_actors.screen.hud.conditions import Picture
from mikiri_core.errors import MikiriError

MAX_IMAGE_BYTES = 200_000_000
MAX_PIXELS = 8192 * 4320


def read_image(path: Path) -> Picture:
    if path.stat().st_size > MAX_IMAGE_BYTES:
        raise MikiriError(f"{path}: an image may be at most 200 MB.")
    # OpenCV's own reader cannot open a path that is not ASCII on Windows.
    return decode_image(path.read_bytes(), str(path))


def decode_image(data: bytes, name: str) -> Picture:
    """8-bit BGR, from grey, 16 bits or a palette. Alpha is dropped: games leave rubbish in it."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    too_large = MikiriError(f"{name} is larger than an 8K screen.")
    try:
        # Pillow reads only the header, so a small file cannot unpack to gigabytes.
        with warnings.catch_warnings(action="ignore"):
            if math.prod(Image.open(BytesIO(data)).size) > MAX_PIXELS:
                raise too_large
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, cv2.error):
        image = None
    if image is None:
        raise MikiriError(f"{name} is not an image that can be read. Save it as PNG or JPEG.")
    return image


def is_grey(picture: Picture) -> bool:
    # The second look is for a game whose only colour is a thin bar.
    samples = picture[::16, ::16], picture
    return all(np.array_equal(sample[..., :2], sample[..., 1:3]) for sample in samples)


def reader_for(picture: Picture, bars: Mapping[str, Bar]) -> HudReader:
    return _reader(tuple(bars.items()), is_grey(picture))


@lru_cache(maxsize=4)
def _reader(bars: tuple[tuple[str, Bar], ...], in_grey: bool) -> HudReader:
    return HudReader(dict(bars), in_grey)
