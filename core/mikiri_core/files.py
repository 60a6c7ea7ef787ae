"""Files that survive a crash, and that only one process writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mikiri_core.errors import MikiriError


def write_whole(path: Path, data: bytes, unfinished: Path) -> None:
    """Replaces the file whole or not at all, by way of `unfinished` on the same disk."""
    try:
        with unfinished.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


@contextmanager
def held(lock: FileLock, refusal: str) -> Iterator[None]:
    try:
        lock.acquire()
    except Timeout as error:
        raise MikiriError(refusal) from error
    try:
        yield
    finally:
        lock.release()
