"""A person's gamepad, heard as strokes. SDL knows the layouts, and names them as on an Xbox's."""

from mikiri_actors.screen.desktop.interface import Stroke
from mikiri_core.process import environment

# In SDL's order.
_BUTTONS = (
    *("a", "b", "x", "y", "back", "guide", "start", "ls", "rs", "lb", "rb"),
    *("dpad_up", "dpad_down", "dpad_left", "dpad_right"),
)
FAR = "_far"
# A stick counts from the first share of its reach, and as far from the second.
_TILTS = {"": 0.35, FAR: 0.85}
_AXES = {
    f"{stick}_{way}{far}": (
        2 * number + (way in ("up", "down")),
        -tilt if way in ("left", "up") else tilt,
    )
    for number, stick in enumerate(("ls", "rs"))
    for way in ("left", "right", "up", "down")
    for far, tilt in _TILTS.items()
} | {"lt": (4, 0.3), "rt": (5, 0.3)}
_FULL_TILT = 32767
_SETTINGS = {
    "SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS": "1",  # The game has the focus.
    "SDL_VIDEODRIVER": "dummy",  # pygame needs one, and Windows' own would take our raw input.
    "SDL_JOYSTICK_THREAD": "1",  # With none, nothing else would pump a pad's messages.
    "SDL_NO_SIGNAL_HANDLERS": "1",
}

PAD_INPUTS = (*_BUTTONS, *_AXES)
PREFIX = "pad_"  # It keeps the button A apart from the key.


class Gamepad:
    """All that are plugged in, now or later."""

    def __init__(self) -> None:
        from pygame import display, event
        from pygame._sdl2 import controller

        with environment(_SETTINGS):
            display.init()
            controller.init()
        self._pump = event.clear
        self._sdl, self._count = controller, 0
        self._pads: list[controller.Controller] = []
        self._down: set[str] = set()

    def strokes(self) -> list[Stroke]:
        self._pump()
        if (count := self._sdl.get_count()) != self._count:
            numbers = filter(self._sdl.is_controller, range(count))
            self._count, self._pads = count, list(map(self._sdl.Controller, numbers))
        down = set()
        for pad in self._pads:
            down |= {name for number, name in enumerate(_BUTTONS) if pad.get_button(number)}
            down |= {
                name
                for name, (axis, tilt) in _AXES.items()
                if pad.get_axis(axis) / _FULL_TILT / tilt >= 1
            }
        changed, self._down = down ^ self._down, down
        return [Stroke(PREFIX + name, name in down) for name in sorted(changed)]
