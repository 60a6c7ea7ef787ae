"""Writing a video that a browser plays."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from jaxtyping import UInt8

from mikiri_core.errors import MikiriError

CODECS = {".mp4": ("h264", {}), ".webm": ("vp9", {"deadline": "realtime"})}
DEFAULT_RATE = 30
MIN_HEIGHT = 400


class Video:
    def __init__(self, path: Path, tick_s: float | None, min_height: int = MIN_HEIGHT) -> None:
        if path.suffix.lower() not in CODECS:
            raise MikiriError(f"{path}: a video's name must end in .mp4 or .webm.")
        codec, options = CODECS[path.suffix.lower()]
        path.parent.mkdir(parents=True, exist_ok=True)
        rate = Fraction(1 / tick_s if tick_s else DEFAULT_RATE).limit_denominator(1001)
        # An absolute path keeps FFmpeg from reading a name with a colon as a protocol.
        self._container = av.open(str(path.absolute()), "w")
        stream = self._container.add_stream(codec, rate, {"crf": "23"} | options)
        assert isinstance(stream, av.VideoStream)
        self._stream = stream
        stream.codec_context.pix_fmt = "yuv420p"
        self._min_height = min_height
        self._size: tuple[int, int] | None = None

    def add(self, picture: UInt8[np.ndarray, "H W 3"]) -> None:
        if not self._size:
            height, width = picture.shape[:2]
            scale = -(-self._min_height // height)
            # yuv420p, the only format that every browser plays, needs even sides.
            self._size = width * scale // 2 * 2, height * scale // 2 * 2
            encoder = self._stream.codec_context
            encoder.width, encoder.height = self._size
        scaled: Any = cv2.resize(picture, self._size, interpolation=cv2.INTER_NEAREST)
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(scaled, "rgb24")))

    def close(self) -> None:
        if self._size:
            self._container.mux(self._stream.encode())
        self._container.close()
