"""The Windows functions that the desktop calls.

Without a signature, ctypes would cut a 64-bit handle to 32 bits. The libraries are loaded anew,
because signatures set on `ctypes.windll` would also change pydirectinput's calls.
"""

import ctypes
from ctypes import POINTER, c_int
from ctypes.wintypes import (
    BOOL,
    DWORD,
    HANDLE,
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
    WPARAM,
)
from typing import Any

DPI_AWARENESS_PER_MONITOR_AWARE = 2
DWMWA_CLOAKED = 14
DWMWA_EXTENDED_FRAME_BOUNDS = 9
ES_CONTINUOUS = 0x80000000
ES_DISPLAY_REQUIRED = 0x2
ES_SYSTEM_REQUIRED = 0x1
GA_ROOT = 2
GWL_EXSTYLE = -20
IMC_GETCONVERSIONMODE = 1
IMC_GETOPENSTATUS = 5
IME_CMODE_NATIVE = 0x1
MAPVK_VSC_TO_VK_EX = 3
MONITOR_DEFAULTTONULL = 0
PROCESS_QUERY_LIMITED_INFORMATION = 0x1000
SMTO_ABORTIFHUNG = 0x2
TOKEN_ELEVATION = 20
TOKEN_QUERY = 0x8
WM_IME_CONTROL = 0x283
WS_EX_LAYERED = 0x80000

_ctypes: Any = ctypes  # Its Windows half is hidden from a type check that runs on Linux.

WNDENUMPROC = _ctypes.WINFUNCTYPE(BOOL, HWND, LPARAM)

_dwmapi, _kernel32, _user32 = map(_ctypes.WinDLL, ("dwmapi", "kernel32", "user32"))
_advapi32, _imm32 = map(_ctypes.WinDLL, ("advapi32", "imm32"))


def _declare(function: Any, result: type, *arguments: type) -> Any:
    function.restype, function.argtypes = result, arguments
    return function


ClientToScreen = _declare(_user32.ClientToScreen, BOOL, HWND, POINTER(POINT))
CloseHandle = _declare(_kernel32.CloseHandle, BOOL, HANDLE)
DwmGetWindowAttribute = _declare(_dwmapi.DwmGetWindowAttribute, LONG, HWND, DWORD, LPVOID, DWORD)
EnumWindows = _declare(_user32.EnumWindows, BOOL, WNDENUMPROC, LPARAM)
GetAncestor = _declare(_user32.GetAncestor, HWND, HWND, UINT)
GetAsyncKeyState = _declare(_user32.GetAsyncKeyState, SHORT, c_int)
GetAwarenessFromDpiAwarenessContext = _declare(
    _user32.GetAwarenessFromDpiAwarenessContext, c_int, HANDLE
)
GetClassName = _declare(_user32.GetClassNameW, c_int, HWND, LPWSTR, c_int)
GetClientRect = _declare(_user32.GetClientRect, BOOL, HWND, POINTER(RECT))
GetCursorPos = _declare(_user32.GetCursorPos, BOOL, POINTER(POINT))
GetForegroundWindow = _declare(_user32.GetForegroundWindow, HWND)
GetThreadDpiAwarenessContext = _declare(_user32.GetThreadDpiAwarenessContext, HANDLE)
GetTokenInformation = _declare(
    _advapi32.GetTokenInformation, BOOL, HANDLE, c_int, LPVOID, DWORD, POINTER(DWORD)
)
GetWindowLong = _declare(_user32.GetWindowLongW, LONG, HWND, c_int)
GetWindowRect = _declare(_user32.GetWindowRect, BOOL, HWND, POINTER(RECT))
GetWindowText = _declare(_user32.GetWindowTextW, c_int, HWND, LPWSTR, c_int)
GetWindowThreadProcessId = _declare(_user32.GetWindowThreadProcessId, DWORD, HWND, POINTER(DWORD))
ImmGetDefaultIMEWnd = _declare(_imm32.ImmGetDefaultIMEWnd, HWND, HWND)
IsIconic = _declare(_user32.IsIconic, BOOL, HWND)
IsWindowVisible = _declare(_user32.IsWindowVisible, BOOL, HWND)
MapVirtualKey = _declare(_user32.MapVirtualKeyW, UINT, UINT, UINT)
MonitorFromPoint = _declare(_user32.MonitorFromPoint, HMONITOR, POINT, DWORD)
OpenProcess = _declare(_kernel32.OpenProcess, HANDLE, DWORD, BOOL, DWORD)
OpenProcessToken = _declare(_advapi32.OpenProcessToken, BOOL, HANDLE, DWORD, POINTER(HANDLE))
SendMessageTimeout = _declare(
    _user32.SendMessageTimeoutW, LPARAM, HWND, UINT, WPARAM, LPARAM, UINT, UINT, POINTER(WPARAM)
)
SetCursorPos = _declare(_user32.SetCursorPos, BOOL, c_int, c_int)
SetThreadExecutionState = _declare(_kernel32.SetThreadExecutionState, DWORD, DWORD)
WindowFromPoint = _declare(_user32.WindowFromPoint, HWND, POINT)
