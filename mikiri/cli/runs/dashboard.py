import os
import secrets
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from mikiri import runs
from mikiri.cli.arguments import RUN_HELP, natural
from mikiri.web import LOOPBACK, require_token, serving, wait_for_stop
from mikiri.web.dashboard import dashboard
from mikiri_cluster.run_folder.folder import LOCK_NAME, RunFolder
from mikiri_core.errors import MikiriError

TOKEN_FILE = "MIKIRI_DASHBOARD_TOKEN_FILE"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", nargs="?", help=RUN_HELP)
    add("--port", metavar="N", type=natural, default=0, help="(default: any free port)")
    add(
        "--listen",
        metavar="ADDRESS",
        default="127.0.0.1",
        help="beyond loopback, the page needs a token (default: %(default)s)",
    )


def run(args: Namespace) -> None:
    where = runs.named_or_only(args.run)
    if runs.is_url(where) or not _is_starting(Path(where)):
        runs.status(where)
    app, query = dashboard(where), ""
    if args.listen not in (LOOPBACK, "::1"):
        query = require_token(app, _token())
    with serving(app, args.port, args.listen) as url, suppress(KeyboardInterrupt):
        print(url + query, flush=True)
        wait_for_stop()


def _is_starting(path: Path) -> bool:
    if RunFolder(path).holds_a_run or not path.is_dir():
        return False
    return (path / LOCK_NAME).exists() or not any(path.iterdir())


def _token() -> str:
    if not (path := os.environ.get(TOKEN_FILE)):
        return secrets.token_hex(16)
    if not (token := Path(path).read_text("utf-8-sig", "replace").strip()):
        raise MikiriError(f"{path} is empty, and ${TOKEN_FILE} must name a file with a token.")
    return token
