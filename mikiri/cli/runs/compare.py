import json
import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path

from mikiri.cli.arguments import positive
from mikiri.reports.comparison import compare
from mikiri.reports.text import table


def number(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError
    return float(text)


def share(text: str) -> float:
    with suppress(ValueError):
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        if 0 < value <= 1:
            return value
    raise ArgumentTypeError(f"give a share such as 0.8 or 80%, not {text!r}")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", metavar="RUN", nargs="+", type=Path, help="a run folder")
    add("--target-score", metavar="SCORE", type=number, help="report the time and steps to it")
    add("--target-win-rate", metavar="SHARE", type=share, help="the same, for 0.8 or 80%%")
    add("--window", metavar="N", type=positive, default=50, help="games in a mean (default: 50)")
    add("--win", metavar="ENDING", action="append", default=[], help="what counts as a win")
    add(
        "--by",
        metavar="KEY",
        action="append",
        default=[],
        help="also set runs apart by this, such as cluster.actors, seed or run",
    )
    add(
        "--picture",
        metavar="FILE",
        type=Path,
        help="a .png, .svg or .pdf (default: compare.png, and none with --json)",
    )
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    targets = {"score": args.target_score, "win_rate": args.target_win_rate}
    result = compare(args.runs, args.window, targets, args.win, args.by)
    if picture := args.picture or (None if args.json else Path("compare.png")):
        from mikiri.reports.picture import draw  # Matplotlib takes longer than all the rest.

        draw(result, picture)
    print(json.dumps(result) if args.json else f"{table(result)}\nThe curves are in {picture}.")
