"""Writing a video that a browser plays."""

from collections import defaultdict, deque
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from jaxtyping import UInt8

from mikiri_core.errors import MikiriError

CODECS = {".mp4": ("h264", {}), ".webm": ("vp9", {"deadline": "realtime"})}
# For a film that is made beside a running game.
THRIFTY = {"preset": "ultrafast", "crf": "32", "threads": "1"}
MARK_S = 1
_GOOD, _BAD, _PLAIN = (110, 255, 130), (255, 110, 100), (255, 255, 255)
DEFAULT_RATE = 30
MIN_HEIGHT = 400


class Video:
    def __init__(
        self, path: Path, tick_s: float | None, min_height: int = MIN_HEIGHT, thrifty: bool = False
    ) -> None:
        if path.suffix.lower() not in CODECS:
            raise MikiriError(f"{path}: a video's name must end in .mp4 or .webm.")
        codec, options = CODECS[path.suffix.lower()]
        path.parent.mkdir(parents=True, exist_ok=True)
        rate = Fraction(1 / tick_s if tick_s else DEFAULT_RATE).limit_denominator(1001)
        # An absolute path keeps FFmpeg from reading a name with a colon as a protocol.
        self._container = av.open(str(path.absolute()), "w")
        stream = self._container.add_stream(
            codec, rate, {"crf": "23"} | options | (THRIFTY if thrifty else {})
        )
        assert isinstance(stream, av.VideoStream)
        self._stream = stream
        stream.codec_context.pix_fmt = "yuv420p"
        self._min_height = min_height
        self._paid: deque[Mapping[str, float]] = deque(maxlen=max(1, round(MARK_S * rate)))
        self._score = 0.0
        self.size_bytes = 0
        self._size: tuple[int, int] | None = None

    def add(
        self, picture: UInt8[np.ndarray, "H W 3"], paid: Mapping[str, float] | None = None
    ) -> None:
        """`paid` is what the step that led here earned, by name. It is written on the picture."""
        if not self._size:
            height, width = picture.shape[:2]
            scale = -(-self._min_height // height)
            # yuv420p, the only format that every browser plays, needs even sides.
            self._size = width * scale // 2 * 2, height * scale // 2 * 2
            encoder = self._stream.codec_context
            encoder.width, encoder.height = self._size
        scaled: Any = cv2.resize(picture, self._size, interpolation=cv2.INTER_NEAREST)
        if paid is not None:
            self._mark(scaled, paid)
        packets = self._stream.encode(av.VideoFrame.from_ndarray(scaled, "rgb24"))
        self.size_bytes += sum(packet.size for packet in packets)
        self._container.mux(packets)

    def close(self) -> None:
        if self._size:
            self._container.mux(self._stream.encode())
        self._container.close()

    def _mark(self, picture: np.ndarray, paid: Mapping[str, float]) -> None:
        self._paid.append(paid)
        self._score += sum(paid.values())
        lately: defaultdict[str, float] = defaultdict(float)
        for name, points in (item for each in self._paid for item in each.items()):
            lately[name] += points
        lines: list[tuple[str, tuple[int, int, int]]] = [(f"score {self._score:.4g}", _PLAIN)]
        lines += [
            (f"{points:+.3g} {name}", _GOOD if points > 0 else _BAD)
            for name, points in lately.items()
            if abs(points) > 1e-6
        ]
        scale = len(picture) / 560
        for row, (text, colour) in enumerate(lines):
            # Below the top of the picture, where most games have their own score.
            place = round(12 * scale), round((120 + 32 * row) * scale)
            (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
            picture[place[1] - height - 2 : place[1] + below, place[0] : place[0] + width] //= 3
            cv2.putText(
                picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA
            )
