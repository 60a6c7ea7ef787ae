"""Whether the game's window can be found, captured and typed into."""

import time
from collections.abc import Iterator
from contextlib import closing
from difflib import get_close_matches

from mikiri.cli.doctor.finding import Finding
from mikiri_actors.screen.desktop import Desktop, WindowState, open_desktop, window_titles
from mikiri_actors.screen.desktop.interface import Obstacles, trouble
from mikiri_actors.screen.frame_processor import is_black
from mikiri_core.errors import MikiriError

LONGEST_FADE_S = 2
TITLES_SHOWN = 8
_POLL_S = 0.1

_CURES = {
    WindowState.MINIMISED: "Restore it. A game in exclusive full screen minimises without focus.",
    WindowState.UNFOCUSED: "Click the game's window while the doctor waits.",
    WindowState.OFF_SCREEN: "Move all of it onto the screen, or lower the game's resolution.",
    WindowState.COVERED: "Move or close what is on top of it. If it is in full screen, leave that.",
}


def check_window(title: str, wait_s: float) -> Iterator[Finding]:
    """It stops at a window that cannot be played."""
    try:
        desktop = open_desktop(title)
    except MikiriError as error:
        yield Finding("window", "failed", str(error), "Run this on Windows, or on an X11 desktop.")
        return
    with closing(desktop):
        deadline = time.monotonic() + wait_s
        while (state := desktop.look()) in _CURES and time.monotonic() < deadline:
            time.sleep(_POLL_S)
        if state != WindowState.READY:
            yield Finding(
                "window", "failed", trouble(desktop, state), _CURES.get(state) or _find_it(title)
            )
        else:
            yield Finding("window", "ok", f'"{title}" is in front, and all of it shows')
            yield _capture(desktop)
        if obstacles := desktop.obstacles():
            yield from _obstacles(obstacles)


def _find_it(title: str) -> str:
    titles = get_close_matches(title, window_titles(), TITLES_SHOWN, cutoff=0)
    open_now = ", ".join(map(repr, titles)) or "none"
    return f'Open the game, or set `window` (now "{title}") to its whole title. Open: {open_now}.'


def _capture(desktop: Desktop) -> Finding:
    deadline = time.monotonic() + LONGEST_FADE_S
    while (picture := desktop.grab()) is None or is_black(picture):
        if time.monotonic() > deadline:
            detail = "the screen cannot be captured" if picture is None else "the capture is black"
            cure = "Leave exclusive full screen for a window or borderless mode."
            return Finding("capture", "failed", detail, cure)
        time.sleep(_POLL_S)
    return Finding("capture", "ok", f"{picture.shape[1]}x{picture.shape[0]} pixels")


def _obstacles(found: Obstacles) -> Iterator[Finding]:
    if found.scaled:
        cure = "In python.exe's Properties, under Compatibility, turn off the high DPI override."
        yield Finding(
            "dpi", "failed", "Windows scales what this Python is told of the screen", cure
        )
    else:
        yield Finding("dpi", "ok", "captures are in real pixels, at any display scale")
    if found.outranked:
        detail = "the game runs as administrator, so Windows drops our keys"
        cure = (
            "Start the game and its launcher as a normal user, or this terminal as administrator."
        )
        yield Finding("elevation", "failed", detail, cure)
    else:
        yield Finding("elevation", "ok", "the game has no more rights than the host")
    if found.composing:
        cure = "If the game refuses that, switch to an English keyboard with Win+Space."
        detail = "an input method is on, so a host will ask the game to use English"
        yield Finding("ime", "warning", detail, cure)
    else:
        yield Finding("ime", "ok", "no input method is on in the game")
    if found.hdr:
        cure = "Press Win+Alt+B, or turn off Use HDR in Settings, under System and Display."
        yield Finding("hdr", "failed", "HDR is on, and changes the colours that are captured", cure)
    else:
        yield Finding("hdr", "ok", "no display is in HDR")
