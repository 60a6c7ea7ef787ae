"""The Windows functions that the desktop calls.

Without a signature, ctypes would cut a 64-bit handle to 32 bits. The libraries are loaded anew,
because signatures set on `ctypes.windll` would also change other libraries' calls.
"""

import ctypes
from ctypes import POINTER, Structure, Union, c_int, c_size_t
from ctypes.wintypes import (
    BOOL,
    DWORD,
    HANDLE,
    HMONITOR,
    HWND,
    LONG,
    LPARAM,
    LPCWSTR,
    LPVOID,
    LPWSTR,
    MSG,
    POINT,
    RECT,
    SHORT,
    UINT,
    WORD,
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
WS_EX_MAY_BE_CLEAR = 0x80000 | 0x20 | 0x200000  # LAYERED, TRANSPARENT and NOREDIRECTIONBITMAP.

HC_ACTION, LLKHF_UP, WH_KEYBOARD_LL = 0, 0x80, 13
KLF_NOTELLSHELL, WM_INPUTLANGCHANGEREQUEST = 0x80, 0x50
GET_ADVANCED_COLOR_INFO, QDC_ONLY_ACTIVE_PATHS = 9, 2

INPUT_MOUSE, INPUT_KEYBOARD = 0, 1  # A raw input's types have the same numbers.
KEYEVENTF_EXTENDEDKEY, KEYEVENTF_KEYUP, KEYEVENTF_SCANCODE = 0x1, 0x2, 0x8
MOUSEEVENTF_MOVE, MOUSEEVENTF_WHEEL, WHEEL_DELTA = 0x1, 0x800, 120

HWND_MESSAGE, PM_REMOVE, WM_INPUT = -3, 0x1, 0xFF
MOUSE_MOVE_ABSOLUTE, RI_MOUSE_WHEEL = 0x1, 0x400
RI_KEY_BREAK, RI_KEY_E0, RI_KEY_E1 = 0x1, 0x2, 0x4
RID_INPUT, RIDEV_INPUTSINK, RIDEV_REMOVE = 0x10000003, 0x100, 0x1


def _fields(**kinds: type) -> list[tuple[str, Any]]:
    return list(kinds.items())


class MOUSEINPUT(Structure):
    _fields_ = _fields(dx=LONG, dy=LONG, data=LONG, flags=DWORD, time=DWORD, extra=c_size_t)


class KEYBDINPUT(Structure):
    _fields_ = _fields(virtual_key=WORD, scan=WORD, flags=DWORD, time=DWORD, extra=c_size_t)


class SENT(Union):
    _fields_ = _fields(mouse=MOUSEINPUT, keyboard=KEYBDINPUT)


class INPUT(Structure):
    _fields_ = _fields(type=DWORD, of=SENT)


class RAWINPUTDEVICE(Structure):
    _fields_ = _fields(page=WORD, usage=WORD, flags=DWORD, window=HWND)


class RAWINPUTHEADER(Structure):
    _fields_ = _fields(type=DWORD, size=DWORD, device=HANDLE, code=WPARAM)


class RAWMOUSE(Structure):
    _fields_ = _fields(
        flags=WORD, gap=WORD, buttons=WORD, wheel=SHORT, raw=DWORD, dx=LONG, dy=LONG, extra=DWORD
    )


class RAWKEYBOARD(Structure):
    _fields_ = _fields(scan=WORD, flags=WORD, gap=WORD, virtual_key=WORD, message=UINT, extra=DWORD)


class RAW(Union):
    _fields_ = _fields(mouse=RAWMOUSE, keyboard=RAWKEYBOARD)


class RAWINPUT(Structure):
    _fields_ = _fields(header=RAWINPUTHEADER, of=RAW)


class KBDLLHOOKSTRUCT(Structure):
    _fields_ = _fields(virtual_key=DWORD, scan=DWORD, flags=DWORD, time=DWORD, extra=c_size_t)


class DISPLAY(Structure):
    _fields_ = _fields(adapter=DWORD * 2, id=DWORD)


class DISPLAYCONFIG_PATH_INFO(Structure):
    _fields_ = _fields(source=DWORD * 5, target=DISPLAY, rest=DWORD * 10)


class ADVANCED_COLOR_INFO(Structure):
    _fields_ = _fields(type=DWORD, size=DWORD, of=DISPLAY, flags=DWORD, encoding=DWORD, bits=DWORD)


DISPLAYCONFIG_MODE_INFO = ctypes.c_uint64 * 8

_ctypes: Any = ctypes  # Its Windows half is hidden from a type check that runs on Linux.

WNDENUMPROC = _ctypes.WINFUNCTYPE(BOOL, HWND, LPARAM)
HOOKPROC = _ctypes.WINFUNCTYPE(LPARAM, c_int, WPARAM, POINTER(KBDLLHOOKSTRUCT))

_dwmapi, _kernel32, _user32 = map(_ctypes.WinDLL, ("dwmapi", "kernel32", "user32"))
_advapi32, _imm32 = map(_ctypes.WinDLL, ("advapi32", "imm32"))


def _declare(function: Any, result: type, *arguments: type) -> Any:
    function.restype, function.argtypes = result, arguments
    return function


CallNextHookEx = _declare(_user32.CallNextHookEx, LPARAM, HANDLE, c_int, WPARAM, LPVOID)
ClientToScreen = _declare(_user32.ClientToScreen, BOOL, HWND, POINTER(POINT))
CloseHandle = _declare(_kernel32.CloseHandle, BOOL, HANDLE)
CreateWindowEx = _declare(
    _user32.CreateWindowExW, HWND, DWORD, LPCWSTR, LPCWSTR, DWORD, *[c_int] * 4, *[HANDLE] * 4
)
DestroyWindow = _declare(_user32.DestroyWindow, BOOL, HWND)
DispatchMessage = _declare(_user32.DispatchMessageW, LPARAM, POINTER(MSG))
DisplayConfigGetDeviceInfo = _declare(_user32.DisplayConfigGetDeviceInfo, LONG, LPVOID)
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
GetKeyboardLayout = _declare(_user32.GetKeyboardLayout, HANDLE, DWORD)
GetKeyboardLayoutList = _declare(_user32.GetKeyboardLayoutList, c_int, c_int, POINTER(HANDLE))
GetMessage = _declare(_user32.GetMessageW, BOOL, POINTER(MSG), HWND, UINT, UINT)
GetRawInputData = _declare(
    _user32.GetRawInputData, c_int, LPARAM, UINT, LPVOID, POINTER(UINT), UINT
)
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
LoadKeyboardLayout = _declare(_user32.LoadKeyboardLayoutW, HANDLE, LPCWSTR, UINT)
MapVirtualKey = _declare(_user32.MapVirtualKeyW, UINT, UINT, UINT)
MonitorFromPoint = _declare(_user32.MonitorFromPoint, HMONITOR, POINT, DWORD)
OpenProcess = _declare(_kernel32.OpenProcess, HANDLE, DWORD, BOOL, DWORD)
OpenProcessToken = _declare(_advapi32.OpenProcessToken, BOOL, HANDLE, DWORD, POINTER(HANDLE))
PeekMessage = _declare(_user32.PeekMessageW, BOOL, POINTER(MSG), HWND, UINT, UINT, UINT)
PostMessage = _declare(_user32.PostMessageW, BOOL, HWND, UINT, WPARAM, HANDLE)
QueryDisplayConfig = _declare(_user32.QueryDisplayConfig, LONG, UINT, *[LPVOID] * 5)
RegisterRawInputDevices = _declare(
    _user32.RegisterRawInputDevices, BOOL, POINTER(RAWINPUTDEVICE), UINT, UINT
)
SendInput = _declare(_user32.SendInput, UINT, UINT, POINTER(INPUT), c_int)
SendMessageTimeout = _declare(
    _user32.SendMessageTimeoutW, LPARAM, HWND, UINT, WPARAM, LPARAM, UINT, UINT, POINTER(WPARAM)
)
SetCursorPos = _declare(_user32.SetCursorPos, BOOL, c_int, c_int)
SetThreadExecutionState = _declare(_kernel32.SetThreadExecutionState, DWORD, DWORD)
SetWindowsHookEx = _declare(_user32.SetWindowsHookExW, HANDLE, c_int, HOOKPROC, HANDLE, DWORD)
SystemParametersInfo = _declare(_user32.SystemParametersInfoW, BOOL, UINT, UINT, LPVOID, UINT)
UnhookWindowsHookEx = _declare(_user32.UnhookWindowsHookEx, BOOL, HANDLE)
UnloadKeyboardLayout = _declare(_user32.UnloadKeyboardLayout, BOOL, HANDLE)
WindowFromPoint = _declare(_user32.WindowFromPoint, HWND, POINT)
