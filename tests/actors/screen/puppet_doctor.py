"""The doctor's checks of a window under Wine, and troubles for them to find."""

import ctypes
import json
import subprocess
import sys
from ctypes import byref, c_ssize_t, c_uint, c_void_p, sizeof
from pathlib import Path

from remote import TITLE, answer

from mikiri.cli.doctor.window import check_window

advapi32, imm32, kernel32, user32 = map(ctypes.WinDLL, ("advapi32", "imm32", "kernel32", "user32"))
UNAWARE, PER_MONITOR = c_void_p(-1), c_void_p(-3)


def results(title=TITLE, wait_s=20):
    return {finding.check: finding.result for finding in check_window(title, wait_s)}


def with_scaling():
    user32.SetThreadDpiAwarenessContext(UNAWARE)
    found = results(wait_s=0)
    user32.SetThreadDpiAwarenessContext(PER_MONITOR)
    return found


def with_an_input_method(is_native):
    """Wine has none, and hides other programs' IME windows. So one of our own acts the part."""
    window = user32.CreateWindowExW(0, "static", "typing", 0x10000000, 0, 0, 99, 99, *[None] * 4)

    @ctypes.WINFUNCTYPE(c_ssize_t, c_ssize_t, c_uint, c_ssize_t, c_ssize_t)
    def procedure(_window, message, question, _):
        return {5: True, 1: is_native}.get(question, 0) if message == 0x283 else 0

    ime = imm32.ImmGetDefaultIMEWnd(window)
    user32.SetWindowLongPtrW.restype = c_void_p
    before = user32.SetWindowLongPtrW(ime, -4, procedure)
    found = results("typing", 0)
    user32.SetWindowLongPtrW(ime, -4, c_void_p(before))
    user32.DestroyWindow(window)
    return found


def without_rights(report):
    """Wine runs the game as administrator. That token is linked to a normal user's."""
    own_token, linked_token, token = c_void_p(-4), 19, c_void_p()
    advapi32.GetTokenInformation(
        own_token, linked_token, byref(token), sizeof(token), byref(c_uint())
    )
    line = ctypes.create_unicode_buffer(subprocess.list2cmdline([sys.executable, __file__, report]))
    startup, process = (c_uint * 26)(104), (c_void_p * 3)()
    assert advapi32.CreateProcessAsUserW(
        token, None, line, None, None, 0, subprocess.DETACHED_PROCESS, None, None, startup, process
    )
    kernel32.WaitForSingleObject(c_void_p(process[0]), 120_000)
    return json.loads(Path(report).read_text())


if sys.argv[1:]:
    Path(sys.argv[1]).write_text(json.dumps(results()))
else:
    for line in sys.stdin:
        answer(line, globals())
