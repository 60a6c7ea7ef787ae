"""Plugs a virtual gamepad into SDL, plays it, pulls it out, and prints what was heard."""

import ctypes

import psutil

from mikiri_actors.screen.desktop.gamepad import Gamepad

CONTROLLER, AXES, BUTTONS = 1, 6, 15
B, RIGHT_Y, TRIGGERS = 1, 3, (4, 5)

gamepad = Gamepad()
assert not gamepad.strokes()
sdl = ctypes.CDLL(next(m.path for m in psutil.Process().memory_maps() if "libSDL2-2" in m.path))
number = sdl.SDL_JoystickAttachVirtual(CONTROLLER, AXES, BUTTONS, 0)
sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
pad = ctypes.c_void_p(sdl.SDL_JoystickOpen(number))


def report():
    print(*("-+"[down] + key for key, down in gamepad.strokes()))


for trigger in TRIGGERS:
    sdl.SDL_JoystickSetVirtualAxis(pad, trigger, -32768)
report()
sdl.SDL_JoystickSetVirtualButton(pad, B, 1)
sdl.SDL_JoystickSetVirtualAxis(pad, RIGHT_Y, -16000)
report()
sdl.SDL_JoystickSetVirtualButton(pad, B, 0)
sdl.SDL_JoystickSetVirtualAxis(pad, RIGHT_Y, -32768)
sdl.SDL_JoystickSetVirtualAxis(pad, TRIGGERS[1], 32767)
report()
sdl.SDL_JoystickDetachVirtual(number)
report()
