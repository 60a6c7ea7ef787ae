import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mikiri import profiles
from mikiri.cli.arguments import PROFILE_HELP
from mikiri.web.calibrate.images import read_image, reader_for
from mikiri_actors.screen.frame_processor import read_hud
from mikiri_actors.screen.hud import draw_readings
from mikiri_actors.screen.hud.conditions import encode_png
from mikiri_core.errors import MikiriError


def add_arguments(parser: ArgumentParser) -> None:
    hud = parser.add_subparsers(required=True)
    add = hud.add_parser("read", help="read the bars and numbers in screenshots").add_argument
    add("profile", metavar="PROFILE", help=PROFILE_HELP)
    add("images", metavar="IMAGE", nargs="+", help="a screenshot of the game's picture alone")
    add("--draw", metavar="DIR", type=Path, help="save copies here, with the readings drawn in")
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    profile = profiles.load(args.profile)
    drawings = _drawing_paths(args.images, args.draw) if args.draw else {}
    results = {}
    for name in args.images:
        image = read_image(Path(name))
        reader = reader_for(image, profile.bars)
        capture = read_hud(image, reader, profile.numbers)
        bars = {bar: value and round(value, 3) for bar, value in capture.readings.items()}
        results[name] = bars | dict(capture.numbers)
        if args.draw:
            args.draw.mkdir(parents=True, exist_ok=True)
            drawings[name].write_bytes(encode_png(draw_readings(image, reader)))
    if args.json:
        print(json.dumps(results))
        return
    for name, readings in results.items():
        print(f"{name}, drawn in {drawings[name]}" if args.draw else name)
        for bar, value in readings.items():
            print(f"  {bar:<16} {_shown(value)}")


def _shown(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _drawing_paths(images: list[str], folder: Path) -> dict[str, Path]:
    paths = {name: folder / f"{Path(name).stem}-hud.png" for name in images}
    if len(set(paths.values())) < len(paths):
        raise MikiriError("Two images have the same name, so one drawing would replace the other.")
    return paths
