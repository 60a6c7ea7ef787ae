"""The `mikiri` program."""

import os
import sys
import time
from collections.abc import Sequence
from io import TextIOWrapper
from typing import NoReturn

from mikiri.cli.parser import parse
from mikiri_core.errors import MikiriError


def main(argv: Sequence[str] | None = None) -> NoReturn:
    started = time.monotonic()
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        # Redirected on Windows, it has a code page that may lack the letters of a name or a title.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = parse(sys.argv[1:] if argv is None else argv, started=started)
        args.command(args)
    except (MikiriError, OSError) as error:
        if os.environ.get("MIKIRI_DEBUG"):
            raise
        sys.exit(" ".join(str(error).split()))
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(0)
