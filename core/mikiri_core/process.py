"""What any of mikiri's processes needs of the system: safe files, locks, signals and threads."""

import ctypes
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from mikiri_core.errors import MikiriError

# For `Popen`: the child is spared our terminal's Ctrl-C and its close button.
DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}

_SHARING_WAIT_S = 5

T = TypeVar("T")


def mikiri_home() -> Path:
    """What is kept for this user outside any run: spools, screenshots and approvals."""
    return Path.home() / ".mikiri"


def command_line(words: Sequence[str]) -> str:
    """For the user to paste into this system's terminal."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def patiently(use_a_file: Callable[[], T]) -> T:
    """On Windows, reading a file and replacing it shut each other out."""
    deadline = time.monotonic() + _SHARING_WAIT_S * (sys.platform == "win32")
    while True:
        try:
            return use_a_file()
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)


def write_whole(path: Path, data: bytes, unfinished: Path) -> None:
    """Replaces the file whole or not at all, by way of `unfinished` on the same disk."""
    try:
        with unfinished.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        patiently(lambda: unfinished.replace(path))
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


def is_held(lock: Path) -> bool:
    """It writes nothing where it can help it, so it works on a read-only disk."""
    try:
        with lock.open("rb") as file:
            if sys.platform == "win32":
                with FileLock(lock, timeout=0, preserve_lock_file=True):
                    pass
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, Timeout):
        return True
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        pass
    return False


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM asks for a clean stop, and a second Ctrl-C forces one."""
    stop = threading.Event()

    def ask(number: int, _frame: object) -> None:
        if stop.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        stop.set()

    can_listen = threading.current_thread() is threading.main_thread()
    before = {n: signal.signal(n, ask) for n in (signal.SIGINT, signal.SIGTERM) if can_listen}
    ending: AbstractContextManager[None] = nullcontext()
    if sys.platform == "win32":
        from mikiri_core.windows_session import holding_up_the_end

        ending = holding_up_the_end(stop)
    try:
        with ending:
            yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


# glibc's mallopt(3): M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD, the last at its maximum.
_KEEP_FREED_MEMORY = {-1: 256 << 20, -2: 32 << 20, -3: 32 << 20}


def use_threads(count: int) -> None:
    """Call it before PyTorch is imported."""
    # By default OpenMP's threads spin so long that, on a busy machine, two are far slower than one.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if sys.platform == "linux":
        # Otherwise each batch's tensors go back to the kernel, and are faulted in again.
        for option, value in _KEEP_FREED_MEMORY.items():
            ctypes.CDLL(None).mallopt(option, value)
    import torch

    torch.set_num_threads(count)


@contextmanager
def environment(settings: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)
