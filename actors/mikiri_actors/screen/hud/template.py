"""Tiny pictures that a profile holds as text: PNG in base64."""

import base64
import struct
from functools import lru_cache
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator

LONGEST_SIDE = 128
_SIZE_AT = slice(16, 24)  # of a PNG's bytes


def to_template(image: NDArray[np.uint8]) -> str:
    png = cv2.imencode(".png", image, [cv2.IMWRITE_PNG_COMPRESSION, 9])[1]
    return base64.b64encode(png.tobytes()).decode()


@lru_cache(maxsize=1024)
def from_template(template: str) -> NDArray[np.float32]:
    """Height x width x BGR, from 0 to 1."""
    try:
        png = base64.b64decode(template)
        is_small = max(struct.unpack(">II", png[_SIZE_AT])) <= LONGEST_SIDE
    except (ValueError, struct.error):
        is_small = False
    image = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR) if is_small else None
    if image is None:
        raise ValueError("this is not a picture that `mikiri calibrate` made. Mark it again there.")
    return image.astype(np.float32) / np.float32(255)


def _decodes(template: str) -> str:
    from_template(template)
    return template


Template = Annotated[str, AfterValidator(_decodes)]
