"""On Windows, a closed console or a log-off ends a process as soon as it has answered the news.

So the answer waits until the work is saved. Windows allows about five seconds.
"""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int
from ctypes.wintypes import BOOL, DWORD, HANDLE, HWND, LPARAM, LPCWSTR, MSG, UINT, WPARAM
from functools import cache
from typing import Any

CTRL_CLOSE_EVENT = 2
GWLP_WNDPROC, WM_ENDSESSION = -4, 0x16
_FIRST_TO_SHUT_DOWN = 0x3FF  # Before its workers, which it needs in order to save.

_ctypes: Any = ctypes  # Its Windows half is hidden from a type check that runs on Linux.
_kernel32, _user32 = map(_ctypes.WinDLL, ("kernel32", "user32"))
_WNDPROC = _ctypes.WINFUNCTYPE(LPARAM, HWND, UINT, WPARAM, LPARAM)
_user32.CreateWindowExW.argtypes = DWORD, LPCWSTR, LPCWSTR, DWORD, *[c_int] * 4, *[HANDLE] * 4
_user32.CreateWindowExW.restype = HWND
_user32.DefWindowProcW.argtypes, _user32.DefWindowProcW.restype = _WNDPROC._argtypes_, LPARAM
_user32.SetWindowLongPtrW.argtypes = HWND, c_int, _WNDPROC

# For each piece of work, what asks it to stop and what says that it has.
_working: dict[threading.Event, threading.Event] = {}


@contextmanager
def holding_up_the_end(stop: threading.Event) -> Iterator[None]:
    _listen()
    _working[stop] = threading.Event()
    try:
        yield
    finally:
        _working.pop(stop).set()


def _stop_and_wait() -> None:
    for stop, done in list(_working.items()):
        stop.set()
        done.wait()


def _on_console_event(event: int) -> bool:
    if event >= CTRL_CLOSE_EVENT:
        _stop_and_wait()
    return False  # Ctrl-C goes on to Python.


def _on_message(window: int, message: int, word: int, long: int) -> int:
    if message == WM_ENDSESSION and word:
        _stop_and_wait()
    return int(_user32.DefWindowProcW(window, message, word, long))


_console_handler = _ctypes.WINFUNCTYPE(BOOL, DWORD)(_on_console_event)
_window_procedure = _WNDPROC(_on_message)


@cache
def _listen() -> None:
    _kernel32.SetProcessShutdownParameters(_FIRST_TO_SHUT_DOWN, 0)
    _kernel32.SetConsoleCtrlHandler(_console_handler, True)
    threading.Thread(target=_keep_a_hidden_window, daemon=True).start()


def _keep_a_hidden_window() -> None:
    """A process that has loaded user32 hears of a log-off only through a window."""
    window = _user32.CreateWindowExW(0, "STATIC", "mikiri's session", *[0] * 9)
    _user32.SetWindowLongPtrW(window, GWLP_WNDPROC, _window_procedure)
    message = MSG()
    while _user32.GetMessageW(byref(message), None, 0, 0) > 0:
        _user32.DispatchMessageW(byref(message))
