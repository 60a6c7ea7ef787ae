"""The process that hears the hotkeys, and lets go of the keys when the host cannot.

It also undoes what was changed on the desktop for play. A thread would hang with the host's GIL and
die with its process. The two share a few bytes of memory, so that neither ever waits for the other.
Keep this module's imports light.
"""

import ctypes
import mmap
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from typing import Any

from mikiri_actors.screen.desktop import Input, open_input
from mikiri_actors.screen.desktop.codes import KEYS
from mikiri_core.errors import MikiriError

HANG_S = 1.0
_POLL_S = 0.005
_START_LIMIT_S = 60.0
_EXIT_LIMIT_S = 5.0


class Board(ctypes.Structure):
    """What both processes see. Beats are `time.monotonic()`, which is the same in each."""

    _fields_ = (
        ("host_beat", ctypes.c_double),
        ("watchdog_beat", ctypes.c_double),
        ("window", ctypes.c_uint64),
        ("stopped", ctypes.c_bool),
        ("paused", ctypes.c_bool),
        ("taken_over", ctypes.c_bool),
        ("dry_run", ctypes.c_bool),
        ("marks", ctypes.c_bool * len(KEYS)),
    )

    def mark(self, key: str, held: bool) -> None:
        self.marks[KEYS.index(key)] = held

    def held(self) -> frozenset[str]:
        return frozenset(key for key, mark in zip(KEYS, bytes(self.marks), strict=True) if mark)


class Watchdog:
    """The host's handle on the process, which is listening by the time that this is made."""

    def __init__(self, *hotkeys: str) -> None:
        """They are the keys to stop, to pause and, if there is one, to take over."""
        if sys.platform == "win32":
            name = f"mikiri-{secrets.token_hex(16)}"
            self.board = _open_board(name)
            self._process = _start_on_windows(name, *hotkeys)
        else:
            with tempfile.TemporaryFile() as file:
                file.truncate(ctypes.sizeof(Board))
                name = str(file.fileno())
                self.board = _open_board(name)
                self._process = _start(
                    name, *hotkeys, pass_fds=[file.fileno()], start_new_session=True
                )
        try:
            self._wait_for_first_beat()
        except BaseException:
            self.close()
            raise

    def is_watching(self) -> bool:
        """False while the process is frozen. Once it is dead, a MikiriError."""
        if self._process.poll() is not None:
            raise MikiriError(
                f"The watchdog that releases keys has ended ({self._cause_of_death()}), "
                "so nothing more is pressed. Start the host again."
            )
        return bool(time.monotonic() - self.board.watchdog_beat < HANG_S)

    def close(self) -> None:
        try:
            self._process.communicate(timeout=_EXIT_LIMIT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()

    def _wait_for_first_beat(self) -> None:
        deadline = time.monotonic() + _START_LIMIT_S
        while not self.is_watching():
            if time.monotonic() > deadline:
                raise MikiriError("The watchdog that releases keys did not start. Try again.")
            time.sleep(_POLL_S)

    def _cause_of_death(self) -> str:
        last_words = self._process.communicate()[1].decode(errors="replace").splitlines()
        return last_words[-1] if last_words else f"exit code {self._process.returncode}"


def _open_board(name: str) -> Board:
    if sys.platform == "win32":
        memory = mmap.mmap(-1, ctypes.sizeof(Board), tagname=name)
    else:
        memory = mmap.mmap(int(name), ctypes.sizeof(Board))
    return Board.from_buffer(memory)


def _start(*arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        **options,
    )


if sys.platform == "win32":

    def _start_on_windows(*arguments: str) -> subprocess.Popen[bytes]:
        # A hidden console of its own spares it the host's Ctrl-C and close button. With none at
        # all, a virtual environment's launcher would open a visible one and take the focus.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            return _start(*arguments, creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # The host is in a job that nothing may leave.
            return _start(*arguments, creationflags=flags)


def _release(board: Board, keys: Input) -> None:
    for key in board.held():
        # In this order, a host that wakes and presses meanwhile leaves no key down and unmarked.
        board.mark(key, False)
        if not board.dry_run:
            keys.up(key)


def _watch(board: Board, keys: Input, stop_key: str, pause_key: str, *takeover: str) -> None:
    # However the host ends, the system closes its end of the pipe.
    host = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    keys.swallow({stop_key, pause_key})
    host.start()
    while host.is_alive():
        if board.window and not board.dry_run:
            keys.guard(board.window)
        for key, down in keys.strokes({stop_key, pause_key, *takeover}):
            if key in takeover:
                board.taken_over = down
            elif down and key == stop_key:
                board.stopped = True
            elif down:
                board.paused = not board.paused
        board.watchdog_beat = now = time.monotonic()
        if board.stopped or board.paused or board.taken_over or now - board.host_beat > HANG_S:
            _release(board, keys)
        time.sleep(_POLL_S)


def _main(board_name: str, *hotkeys: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A shutdown, or a kill by name, signals the host and this process together.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("it was terminated"))
    board, keys = _open_board(board_name), open_input()
    try:
        _watch(board, keys, *hotkeys)
    finally:
        with closing(keys):
            _release(board, keys)


if __name__ == "__main__":
    _main(*sys.argv[1:])
