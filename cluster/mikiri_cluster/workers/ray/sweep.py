"""Removes what a private Ray leaves when its run is killed: `python -m ... RAY_HOME`.

Most of Ray dies with its driver. Its two agents instead spend minutes reporting that to the dead.
"""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

import psutil


def sweep(home: Path) -> None:
    for process in psutil.process_iter(["open_files"]):
        paths = (Path(file.path) for file in process.info["open_files"] or ())
        if any(path.is_relative_to(home) and path.match("*_agent.*") for path in paths):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    sweep(Path(sys.argv[1]).resolve())
