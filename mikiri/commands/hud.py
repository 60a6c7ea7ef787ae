import json
from argparse import Namespace
from pathlib import Path

import cv2
import numpy as np

from mikiri import profiles
from mikiri_actors.game.hud import HudReader, draw_readings
from mikiri_core.errors import MikiriError

MAX_IMAGE_BYTES = 200_000_000


def run(args: Namespace) -> None:
    reader = HudReader(profiles.load(args.profile).bars)
    drawings = _drawing_paths(args.images, args.draw) if args.draw else {}
    results = {}
    for name in args.images:
        image = _read_image(Path(name))
        results[name] = {
            bar: value and round(value, 3) for bar, value in reader.read(image).items()
        }
        if args.draw:
            args.draw.mkdir(parents=True, exist_ok=True)
            drawings[name].write_bytes(
                cv2.imencode(".png", draw_readings(image, reader))[1].tobytes()
            )
    if args.json:
        print(json.dumps(results))
        return
    for name, readings in results.items():
        print(f"{name}, drawn in {drawings[name]}" if args.draw else name)
        for bar, value in readings.items():
            print(f"  {bar:<16} {'unknown' if value is None else f'{value:.2f}'}")


def _drawing_paths(images: list[str], folder: Path) -> dict[str, Path]:
    paths = {name: folder / f"{Path(name).stem}-hud.png" for name in images}
    if len(set(paths.values())) < len(paths):
        raise MikiriError("Two images have the same name, so one drawing would replace the other.")
    return paths


def _read_image(path: Path) -> np.ndarray:
    if path.stat().st_size > MAX_IMAGE_BYTES:
        raise MikiriError(f"{path}: an image may be at most 200 MB.")
    # OpenCV's own reader cannot open a path that is not ASCII on Windows.
    data = np.fromfile(path, np.uint8)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if image is None:
        raise MikiriError(f"{path} is not an image that can be read. Save it as PNG or JPEG.")
    return image
