"""The Windows functions that the desktop calls.

Without a signature, ctypes would cut a 64-bit handle to 32 bits. The libraries are loaded anew,
because signatures set on `ctypes.windll` would also change pydirectinput's calls.
"""

import ctypes
from ctypes import POINTER, c_int
from ctypes.wintypes import (
    BOOL,
    DWORD,
    HMONITOR,
    HWND,
    LONG,
    LPARAM,
    LPVOID,
    LPWSTR,
    POINT,
    RECT,
    SHORT,
    UINT,
)
from typing import Any

DWMWA_CLOAKED = 14
DWMWA_EXTENDED_FRAME_BOUNDS = 9
ES_CONTINUOUS = 0x80000000
ES_DISPLAY_REQUIRED = 0x2
ES_SYSTEM_REQUIRED = 0x1
GA_ROOT = 2
GWL_EXSTYLE = -20
MAPVK_VSC_TO_VK_EX = 3
MONITOR_DEFAULTTONULL = 0
WS_EX_LAYERED = 0x80000

_ctypes: Any = ctypes  # Its Windows half is hidden from a type check that runs on Linux.

WNDENUMPROC = _ctypes.WINFUNCTYPE(BOOL, HWND, LPARAM)

_dwmapi, _kernel32, _user32 = map(_ctypes.WinDLL, ("dwmapi", "kernel32", "user32"))


def _declare(function: Any, result: type, *arguments: type) -> Any:
    function.restype, function.argtypes = result, arguments
    return function


ClientToScreen = _declare(_user32.ClientToScreen, BOOL, HWND, POINTER(POINT))
DwmGetWindowAttribute = _declare(_dwmapi.DwmGetWindowAttribute, LONG, HWND, DWORD, LPVOID, DWORD)
EnumWindows = _declare(_user32.EnumWindows, BOOL, WNDENUMPROC, LPARAM)
GetAncestor = _declare(_user32.GetAncestor, HWND, HWND, UINT)
GetAsyncKeyState = _declare(_user32.GetAsyncKeyState, SHORT, c_int)
GetClassName = _declare(_user32.GetClassNameW, c_int, HWND, LPWSTR, c_int)
GetClientRect = _declare(_user32.GetClientRect, BOOL, HWND, POINTER(RECT))
GetCursorPos = _declare(_user32.GetCursorPos, BOOL, POINTER(POINT))
GetForegroundWindow = _declare(_user32.GetForegroundWindow, HWND)
GetWindowLong = _declare(_user32.GetWindowLongW, LONG, HWND, c_int)
GetWindowRect = _declare(_user32.GetWindowRect, BOOL, HWND, POINTER(RECT))
GetWindowText = _declare(_user32.GetWindowTextW, c_int, HWND, LPWSTR, c_int)
IsIconic = _declare(_user32.IsIconic, BOOL, HWND)
IsWindowVisible = _declare(_user32.IsWindowVisible, BOOL, HWND)
MapVirtualKey = _declare(_user32.MapVirtualKeyW, UINT, UINT, UINT)
MonitorFromPoint = _declare(_user32.MonitorFromPoint, HMONITOR, POINT, DWORD)
SetCursorPos = _declare(_user32.SetCursorPos, BOOL, c_int, c_int)
SetThreadExecutionState = _declare(_kernel32.SetThreadExecutionState, DWORD, DWORD)
WindowFromPoint = _declare(_user32.WindowFromPoint, HWND, POINT)
