from argparse import ArgumentParser, Namespace

from mikiri import runs
from mikiri.cli import display
from mikiri.cli.arguments import RUN_HELP


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", nargs="?", help=RUN_HELP)
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    status = runs.status(runs.named_or_only(args.run))
    print(status.model_dump_json() if args.json else display.table(display.describe(status)))
    if status.players and not args.json:
        print(f"\n{display.players_table(status.players)}")
