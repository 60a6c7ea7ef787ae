"""Repairs Redis's append-only files after a power cut: `python -m ... REDIS_FOLDER`.

A file system may have grown a file and never written its last blocks, which then read as zeros.
Redis refuses those, though it does drop a last command that is merely cut short.
"""

import logging
import os
import shutil
import sys
from pathlib import Path

BLOCK_BYTES = 1 << 16


def repair(folder: Path) -> None:
    for path in folder.glob("appendonlydir/*.incr.aof"):
        size = path.stat().st_size
        if (sound := _size_without_zeros(path)) < size:
            original = shutil.copyfile(path, folder / f"{path.name}.{size}.damaged")
            os.truncate(path, sound)
            logging.getLogger("mikiri").warning(
                f"Redis's data ended in {size - sound:,} zero bytes, as after a power cut."
                f" They are cut off, and the original is kept as {original}."
            )


def _size_without_zeros(path: Path) -> int:
    with path.open("rb") as file:
        for end in range(file.seek(0, os.SEEK_END), 0, -BLOCK_BYTES):
            start = file.seek(max(0, end - BLOCK_BYTES))
            if written := file.read(end - start).rstrip(b"\0"):
                return start + len(written)
    return 0


if __name__ == "__main__":
    repair(Path(sys.argv[1]))
