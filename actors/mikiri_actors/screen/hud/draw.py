"""Showing what the reader sees."""

import cv2

from mikiri_actors.screen.hud.patch import Image
from mikiri_actors.screen.hud.reader import HudReader

_TRACK, _FILL, _UNKNOWN = (255, 255, 0), (0, 255, 0), (255, 0, 255)


def draw_readings(image: Image, reader: HudReader) -> Image:
    """A BGR copy with each track in cyan and its fill in green; an unknown bar's box in magenta."""
    readings = reader.find(image)
    canvas = image[..., :3].copy()
    height, width = canvas.shape[:2]
    pen = max(1, round(height / 720))
    for name, reading in readings.items():
        if reading:
            box, colour, label = reading.track, _TRACK, f"{name} {reading.fraction:.2f}"
        else:
            left, top, right, bottom = map(round, reader.bars[name].pixel_box(width, height))
            box, colour, label = (left, top, right, bottom), _UNKNOWN, f"{name} unknown"
        cv2.rectangle(canvas, box[:2], box[2:], colour, pen)
        if reading:
            cv2.rectangle(canvas, reading.fill[:2], reading.fill[2:], _FILL, pen)

        font, size = cv2.FONT_HERSHEY_SIMPLEX, height / 1600
        (wide, high), descent = cv2.getTextSize(label, font, size, pen)
        x, y = box[0], max(high, box[1] - descent - 2 * pen)
        cv2.rectangle(canvas, (x, y - high), (x + wide, y + descent), (0, 0, 0), cv2.FILLED)
        cv2.putText(canvas, label, (x, y), font, size, colour, pen, cv2.LINE_AA)
    return canvas
