import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mikiri import runs
from mikiri.cli import display
from mikiri.cli.arguments import RUN_HELP
from mikiri.reports.diagnosis import diagnosis
from mikiri_cluster.run_folder.folder import RunFolder


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", nargs="?", help=RUN_HELP)
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    status = runs.status(where := runs.named_or_only(args.run))
    found = diagnosis(status, None if runs.is_url(where) else RunFolder(Path(where)))
    if args.json:
        print(json.dumps(json.loads(status.model_dump_json()) | found))
    else:
        print(display.report(status, found))
    if status.players and not args.json:
        print(f"\n{display.players_table(status.players)}")
