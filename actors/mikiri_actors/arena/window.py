"""The arena's window: its keys, and its loop."""

import os
import time
from pathlib import Path

import pygame
from pygame.event import Event

from mikiri_actors.arena.game import Game, Mode
from mikiri_actors.arena.painter import Painter
from mikiri_actors.arena.rules import TICKS_PER_SECOND, Control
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
    "w": Control.FORWARD,
    "s": Control.BACK,
    "r": Control.HEAL,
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


TITLE = "mikiri arena"
TICK_S = 1 / TICKS_PER_SECOND
POLL_S = 0.005
LONGEST_CATCH_UP_S = 0.25


def play(
    mode: Mode = "boss",
    size: tuple[int, int] = (1280, 720),
    seed: int | None = None,
    truth: Path | None = None,
    title: str = TITLE,
) -> None:
    """Returns when the window is closed."""
    game = Game(mode, seed)
    with (truth or Path(os.devnull)).open("w", encoding="utf-8") as file:
        try:
            _open_window(size, title)
            _run(game, TruthLog(file))
        finally:
            pygame.display.quit()


def _open_window(size: tuple[int, int], title: str) -> None:
    # With no GPU, SDL's default sends every whole frame through a software OpenGL.
    os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    # Otherwise SDL drops a click that comes just after the window gains focus.
    os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")
    pygame.display.init()
    pygame.display.set_caption(title)
    pygame.display.set_mode(size, pygame.RESIZABLE)
    # An input method would swallow the letters.
    pygame.key.stop_text_input()


def _run(game: Game, truth: TruthLog) -> None:
    inputs = Inputs(truth)
    painter = _new_painter()
    next_tick = time.perf_counter()
    truth.watch(game)
    while True:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                return
            if event.type == pygame.WINDOWSIZECHANGED:
                painter = _new_painter()
            elif event.type == pygame.WINDOWEXPOSED:
                pygame.display.flip()
            inputs.handle(event)
        now = time.perf_counter()
        # After a long stall the fight goes on from where it was, and does not play itself out.
        next_tick = max(next_tick, now - LONGEST_CATCH_UP_S)
        while next_tick <= now:
            game.tick(*inputs.take())
            truth.watch(game)
            next_tick += TICK_S
            if next_tick > now:
                pygame.display.update(painter.paint(game))
        # Waking between ticks keeps the logged time of a key close to its arrival.
        time.sleep(min(POLL_S, max(0.0, next_tick - time.perf_counter())))


def _new_painter() -> Painter:
    surface = pygame.display.get_surface()
    assert surface is not None
    return Painter(surface)
