"""Removes what a private Ray leaves when its run is killed: `python -m ... RAY_HOME`.

Most of Ray dies with its driver. Its two agents instead spend minutes reporting that to the dead.
"""

import shutil
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

# A Ray that was still starting has parts on their way, which would make the folder again.
PASSES = 3


def sweep(home: Path) -> None:
    for _ in range(PASSES):
        for process in filter(
            partial(_is_rays, home), psutil.process_iter(["cmdline", "open_files"])
        ):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        shutil.rmtree(home, ignore_errors=True)
        time.sleep(1)


def _is_rays(home: Path, process: psutil.Process) -> bool:
    # An agent renames itself once it runs, and is then known only by its log.
    paths = (Path(file.path) for file in process.info["open_files"] or ())
    is_agent = any(path.is_relative_to(home) and path.match("*_agent.*") for path in paths)
    words = process.info["cmdline"] or ()
    return is_agent or any(
        word.startswith("--") and f"{home.name}/session_" in word for word in words
    )


if __name__ == "__main__":
    sweep(Path(sys.argv[1]).resolve())
