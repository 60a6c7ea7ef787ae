from argparse import ArgumentParser, Namespace
from pathlib import Path

from mikiri.cli.arguments import BEST_HELP
from mikiri.runs import folder_named


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", nargs="?", help="a run folder")
    add("--best", action="store_true", help=BEST_HELP)
    add("--to", metavar="DIR", type=Path, help="where to write (default: RUN/export)")


def run(args: Namespace) -> None:
    from mikiri.exporting import export  # It imports PyTorch, which is slow.

    out = export(folder_named(args.run), args.to, best=args.best)
    print(f"Wrote agent.onnx and agent.safetensors to {out}. agent.json says what to feed them.")
