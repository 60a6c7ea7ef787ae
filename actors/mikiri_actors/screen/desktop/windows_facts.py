"""What Windows knows about why captures or keys go astray."""

import os
from contextlib import ExitStack
from ctypes import byref, sizeof
from ctypes.wintypes import DWORD, HANDLE, WPARAM

from mikiri_actors.screen.desktop import win32
from mikiri_actors.screen.desktop.interface import Obstacles

_REPLY_LIMIT_MS = 2000
_MOST_DISPLAYS = 32
_ADVANCED_COLOUR, _WIDE_COLOUR_ENFORCED = 0x2, 0x4


def obstacles(window: int) -> Obstacles:
    game = DWORD()
    win32.GetWindowThreadProcessId(window, byref(game))
    return Obstacles(
        scaled=not _sees_real_pixels(),
        outranked=_is_elevated(game.value) and not _is_elevated(os.getpid()),
        composing=_is_composing(window),
        hdr=_shows_hdr(),
    )


def _shows_hdr() -> bool:
    """On any display. Colour management sets the same flag as HDR, but then with a second."""
    paths = (win32.DISPLAYCONFIG_PATH_INFO * _MOST_DISPLAYS)()
    modes = (win32.DISPLAYCONFIG_MODE_INFO * (3 * _MOST_DISPLAYS))()
    count, mode_count = DWORD(len(paths)), DWORD(len(modes))
    active = win32.QDC_ONLY_ACTIVE_PATHS
    if win32.QueryDisplayConfig(active, byref(count), paths, byref(mode_count), modes, None):
        return False
    for path in paths[: count.value]:
        size = sizeof(win32.ADVANCED_COLOR_INFO)
        colour = win32.ADVANCED_COLOR_INFO(win32.GET_ADVANCED_COLOR_INFO, size, path.target)
        win32.DisplayConfigGetDeviceInfo(byref(colour))
        if colour.flags & (_ADVANCED_COLOUR | _WIDE_COLOUR_ENFORCED) == _ADVANCED_COLOUR:
            return True
    return False


def _sees_real_pixels() -> bool:
    """mss asks for this, and is refused if a manifest or a compatibility setting came first."""
    awareness = win32.GetAwarenessFromDpiAwarenessContext(win32.GetThreadDpiAwarenessContext())
    return bool(awareness == win32.DPI_AWARENESS_PER_MONITOR_AWARE)


def _is_elevated(pid: int) -> bool:
    """A process that we may not even ask about is above us too."""
    token, elevated, size = HANDLE(), DWORD(), DWORD()
    with ExitStack() as handles:
        if not (process := win32.OpenProcess(win32.PROCESS_QUERY_LIMITED_INFORMATION, False, pid)):
            return True
        handles.callback(win32.CloseHandle, process)
        if not win32.OpenProcessToken(process, win32.TOKEN_QUERY, byref(token)):
            return True
        handles.callback(win32.CloseHandle, token)
        win32.GetTokenInformation(
            token, win32.TOKEN_ELEVATION, byref(elevated), sizeof(elevated), byref(size)
        )
    return bool(elevated.value)


def _is_composing(window: int) -> bool:
    """An input context belongs to its process, but the thread's IME window answers anyone."""
    ime = win32.ImmGetDefaultIMEWnd(window)

    def ask(question: int) -> int:
        answer, flags = WPARAM(), win32.SMTO_ABORTIFHUNG
        win32.SendMessageTimeout(
            ime, win32.WM_IME_CONTROL, question, 0, flags, _REPLY_LIMIT_MS, byref(answer)
        )
        return answer.value

    # An input method that is open, but in its English mode, lets letters through.
    return bool(
        ime
        and ask(win32.IMC_GETOPENSTATUS)
        and ask(win32.IMC_GETCONVERSIONMODE) & win32.IME_CMODE_NATIVE
    )
