"""Real windows for a test to arrange: a game that logs what is pressed, and others."""

import ctypes
import os
import queue
import random
import sys
import threading

from remote import TITLE, answer

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
os.environ["SDL_MOUSE_FOCUS_CLICKTHROUGH"] = "1"
os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"
os.environ["SDL_VIDEO_ALLOW_SCREENSAVER"] = "1"
import pygame

BUTTONS = {
    1: "mouse_left",
    2: "mouse_middle",
    3: "mouse_right",
    6: "mouse_back",
    7: "mouse_forward",
}
APPLICATION = 101  # SDL's scan code for the menu key, which pygame names only on X11.
game = other = None
log, typed, moves, scene = [], [], [], {}


def open_game(keep_scene=False):
    global game
    log.clear()
    if not keep_scene:
        scene.clear()
    game = pygame.Window(TITLE, (320, 200), (200, 200), resizable=True)


def open_other(title="Other", position=(700, 200), on_top=False):
    global other
    other = pygame.Window(title, (200, 120), position, always_on_top=on_top)


def capture_the_mouse():
    """As a 3D game does. SDL then reads raw input."""
    pygame.mouse.set_relative_mode(True)


def close_all():
    global game, other
    if pygame.mouse.get_relative_mode():
        pygame.mouse.set_visible(True)
    for window in filter(None, (game, other)):
        window.destroy()
    game = other = None


def let_clicks_through_other():
    if sys.platform == "win32":
        user32, ex_style, layered_and_transparent = ctypes.windll.user32, -20, 0x80020
        style = user32.GetWindowLongW(other.handle, ex_style)
        user32.SetWindowLongW(other.handle, ex_style, style | layered_and_transparent)
        user32.SetLayeredWindowAttributes(other.handle, 0, 128, 2)
        return
    from Xlib.display import Display
    from Xlib.ext import shape

    display = Display()
    window = display.create_resource_object("window", other.handle)
    for part in window, window.query_tree().parent:
        part.shape_rectangles(shape.SO.Set, shape.SK.Input, 0, 0, 0, [])
    display.sync()
    display.close()


def record(event):
    where = "" if getattr(event, "window", None) is game else " elsewhere"
    if event.type in (pygame.KEYDOWN, pygame.KEYUP):
        sign = "+" if event.type == pygame.KEYDOWN else "-"
        name = "menu" if event.scancode == APPLICATION else pygame.key.name(event.key)
        log.append(sign + name + where)
    elif event.type == pygame.TEXTINPUT:
        typed.append(event.text)
    elif event.type == pygame.MOUSEMOTION:
        moves.append(event.rel)
    elif event.type == pygame.MOUSEWHEEL:
        log.append(("wheel_up" if event.y > 0 else "wheel_down") + where)
    elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button in BUTTONS:
        sign = "+" if event.type == pygame.MOUSEBUTTONDOWN else "-"
        log.append(sign + BUTTONS[event.button] + where)


def draw():
    """A one-pixel frame shows whether a capture has exactly the client area."""
    surface = game.get_surface()
    surface.fill((255, 0, 0))
    surface.fill((0, 0, 255), surface.get_rect().inflate(-2, -2))
    if scene:
        surface.fill(scene["background"])
        for bar in scene["bars"]:
            rect = [round(part * side) for part, side in zip(bar, game.size * 2, strict=True)]
            surface.fill("#e0d020", rect)
        if scene.get("answers") and pygame.key.get_pressed()[pygame.K_w]:
            surface.fill("#ffffff", (140, 50, 40, 25))
        if scene.get("lively"):
            surface.fill("#ffffff", (random.randrange(300), random.randrange(35, 60), 20, 20))
    game.flip()


def read_requests():
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)


pygame.display.init()
requests = queue.Queue()
threading.Thread(target=read_requests, daemon=True).start()
while True:
    for event in pygame.event.get():
        record(event)
    if game:
        draw()
    try:
        answer(requests.get(timeout=0.01), globals())
    except queue.Empty:
        continue
