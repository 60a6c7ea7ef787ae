"""Keys and mouse buttons, read from events so that no tap is too short to count."""

import pygame
from pygame.event import Event

from mikiri_actors.arena.rules import Control
from mikiri_actors.arena.truth import TruthLog

# By scancode: a key that a host injects under Wine has no virtual key.
KEY_NAMES = {
    getattr(pygame, name): name.removeprefix("KSCAN_").lower()
    for name in dir(pygame)
    if name.startswith("KSCAN_")
}
BUTTON_NAMES = {
    pygame.BUTTON_LEFT: "mouse_left",
    pygame.BUTTON_MIDDLE: "mouse_middle",
    pygame.BUTTON_RIGHT: "mouse_right",
}
BINDINGS = {
    "j": Control.ATTACK,
    "mouse_left": Control.ATTACK,
    "k": Control.GUARD,
    "mouse_right": Control.GUARD,
    "lshift": Control.DODGE,
    "a": Control.LEFT,
    "d": Control.RIGHT,
    "return": Control.CONFIRM,
}


class Inputs:
    def __init__(self, truth: TruthLog) -> None:
        self._truth = truth
        self._pressed: set[str] = set()
        self._held: set[str] = set()

    def handle(self, event: Event) -> None:
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            key = KEY_NAMES.get(event.scancode, f"scancode_{event.scancode}")
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            key = BUTTON_NAMES.get(event.button, f"mouse_{event.button}")
        else:
            return
        down = event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN)
        self._truth.write("down" if down else "up", key=key, control=BINDINGS.get(key))
        if down:
            self._pressed.add(key)
            self._held.add(key)
        else:
            self._held.discard(key)

    def take(self) -> tuple[set[Control], set[Control]]:
        """What went down since the last call, and what is down now."""
        pressed, self._pressed = self._pressed, set()
        return _controls(pressed), _controls(self._held)


def _controls(keys: set[str]) -> set[Control]:
    return {BINDINGS[key] for key in keys if key in BINDINGS}
