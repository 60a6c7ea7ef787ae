"""The HUD reader's accuracy and speed on labelled screenshots: python benchmarks/hud.py [FOLDER]"""

import argparse
import json
import statistics
import time
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

from mikiri.web.calibrate.images import reader_for
from mikiri_actors.screen.hud import Bar, HudReader
from mikiri_actors.screen.hud.patch import Image

SCREENSHOTS = Path(__file__).resolve().parents[2] / "shared" / "hud"
CLOSE = 0.03
EMPTY_TRACK = 38, 33, 34  # Dark Souls II's, in BGR, from where hollowing shows it.


@dataclass(frozen=True)
class Screenshot:
    profile: str
    image: Image
    fills: dict[str, float | None]
    tracks: dict[str, list[int]]


@dataclass(frozen=True)
class Score:
    visible: int
    close: int
    worst_error: float
    absent: int
    invented: int


@cache
def shipped_reader(profile: str) -> HudReader:
    tables = tomllib.loads((files("mikiri") / "profiles" / f"{profile}.toml").read_text("utf-8"))
    return HudReader({name: Bar(**table) for name, table in tables["bars"].items()})


def load_screenshots(folder: Path) -> list[Screenshot]:
    screenshots = []
    for name, label in json.loads((folder / "labels.json").read_text("utf-8"))["frames"].items():
        if "bars" not in label:
            continue
        image = np.asarray(cv2.imread(str(folder / name)), np.uint8)
        if label["crop"]:
            left, top, right, bottom = label["crop"]
            image = image[top:bottom, left:right]
        if label["rb_swapped"]:
            image = image[..., ::-1]
        fills = {bar: truth.get("fill") for bar, truth in label["bars"].items()}
        tracks = {bar: truth["rect"] for bar, truth in label["bars"].items() if "rect" in truth}
        screenshots.append(Screenshot(label["game"].replace("_", "-"), image.copy(), fills, tracks))
    return screenshots


def painted_back(
    shot: Screenshot, fill: float, colour: tuple[int, ...] = EMPTY_TRACK
) -> Screenshot:
    """A synthetic frame, whose bars are only so full."""
    image = shot.image.copy()
    for left, top, right, bottom in shot.tracks.values():
        image[top:bottom, round(left + fill * (right - left)) : right] = colour
    return replace(shot, image=image, fills=shot.fills | dict.fromkeys(shot.tracks, fill))


def painted_out(shot: Screenshot) -> Screenshot:
    """A synthetic frame, with the scenery from below the bars in their place."""
    image, boxes = shot.image.copy(), np.array(list(shot.tracks.values()))
    bottom = boxes[:, 3].max() + len(image) // 40
    image[:bottom] = shot.image[3 * bottom : 4 * bottom]
    return replace(shot, image=image, fills=dict.fromkeys(shot.fills))


def resized(image: Image, width: int, height: int) -> Image:
    method = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (width, height), interpolation=method), np.uint8)


def jpeg(image: Image, quality: int) -> Image:
    _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR), np.uint8)


def relit(image: Image, gain: float = 1, lift: float = 0, gamma: float = 1) -> Image:
    levels = 255 * np.linspace(0, 1, 256) ** gamma * gain + lift
    return np.asarray(cv2.LUT(image, levels.clip(0, 255).round().astype(np.uint8)), np.uint8)


def grey(image: Image) -> Image:
    return np.dstack([cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)] * 3)


def boxed(image: Image, width: int, height: int) -> Image:
    """At 1920x1080, in the middle of a black window of this size."""
    x, y = (width - 1920) // 2, (height - 1080) // 2
    return np.pad(resized(image, 1920, 1080), ((y, y), (x, x), (0, 0)))


CHANGES: dict[str, Callable[[Image], Image]] = {
    "none": lambda image: image,
    "800x450": lambda image: resized(image, 800, 450),
    "2560x1440": lambda image: resized(image, 2560, 1440),
    "3840x2160": lambda image: resized(image, 3840, 2160),
    "16:10, letterboxed": lambda image: boxed(image, 1920, 1200),
    "21:9, pillarboxed": lambda image: boxed(image, 2560, 1080),
    "JPEG 75": lambda image: jpeg(image, 75),
    "JPEG 40": lambda image: jpeg(image, 40),
    "800x450 and JPEG 70": lambda image: jpeg(resized(image, 800, 450), 70),
    "brightness x0.7": lambda image: relit(image, gain=0.7),
    "brightness x1.3": lambda image: relit(image, gain=1.3),
    "brightness -25": lambda image: relit(image, lift=-25),
    "brightness +30": lambda image: relit(image, lift=30),
    "gamma 0.7": lambda image: relit(image, gamma=0.7),
    "gamma 1.3": lambda image: relit(image, gamma=1.3),
    "6 px down and right": lambda image: np.roll(image, (6, 6), axis=(0, 1)),
    "6 px up and left": lambda image: np.roll(image, (-6, -6), axis=(0, 1)),
}


def score(screenshots: Iterable[Screenshot], change: Callable[[Image], Image]) -> Score:
    pairs = []
    for shot in screenshots:
        image = change(shot.image)
        readings = reader_for(image, shipped_reader(shot.profile).bars).read(image)
        pairs += [(shot.fills[name], reading) for name, reading in readings.items()]
    errors = [abs(read - true) for true, read in pairs if true is not None and read is not None]
    absent = [read for true, read in pairs if true is None]
    return Score(
        visible=len(pairs) - len(absent),
        close=sum(error <= CLOSE for error in errors),
        worst_error=max(errors, default=0),
        absent=len(absent),
        invented=sum(read is not None for read in absent),
    )


def cpu_milliseconds(shot: Screenshot, repeats: int = 100) -> float:
    """To read all of a frame's bars at 1920x1080 in BGRA, as a screen capture gives it."""
    image = np.asarray(cv2.cvtColor(resized(shot.image, 1920, 1080), cv2.COLOR_BGR2BGRA), np.uint8)
    reader = shipped_reader(shot.profile)
    start = time.process_time()
    for _ in range(repeats):
        reader.read(image)
    return (time.process_time() - start) / repeats * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SCREENSHOTS)
    folder = parser.parse_args().folder
    if not (folder / "labels.json").is_file():
        parser.error(f"{folder} has no labels.json. Name a folder of labelled screenshots.")
    cv2.setNumThreads(1)
    screenshots = load_screenshots(folder)

    print(f"| Change | Within {CLOSE} | Worst error | Absent bars read |\n|---|---|---|---|")
    for name, change in (CHANGES | {"grey": grey}).items():
        s = score(screenshots, change)
        print(f"| {name} | {s.close}/{s.visible} | {s.worst_error:.3f} | {s.invented}/{s.absent} |")
    times = [cpu_milliseconds(shot) for shot in screenshots]
    print(f"\nCPU ms a frame at 1080p: median {statistics.median(times):.2f}, max {max(times):.2f}")


if __name__ == "__main__":
    main()
