"""The `mikiri` program. A command is imported only once it is chosen."""

import argparse
import os
import sys
import time
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from mikiri.grammar import parser
from mikiri_core.errors import MikiriError


def main(argv: Sequence[str] | None = None) -> NoReturn:
    args = parser().parse_args(argv, argparse.Namespace(started=time.monotonic()))
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        # Redirected on Windows, it has a code page that may lack the letters of a name or a title.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        import_module(f"mikiri.commands.{args.command}").run(args)
    except (MikiriError, OSError) as error:
        if os.environ.get("MIKIRI_DEBUG"):
            raise
        sys.exit(" ".join(str(error).split()))
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(0)
