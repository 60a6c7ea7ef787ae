"""A host that does as a test says, and beats for as long as its Python runs."""

import ctypes
import os
import signal
import sys
import threading
import time

from remote import TITLE, answer

from mikiri_actors.screen.desktop import open_desktop, window_titles  # noqa: F401
from mikiri_actors.screen.safety.keyboard import Keyboard

# A shell's background job inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
desktop = open_desktop(TITLE.upper())
keyboard = None


def open_keyboard(**options):
    global keyboard
    if keyboard:
        keyboard.close()
    keyboard = Keyboard(desktop, stop_key="f8", pause_key="f7", **options)


def picture():
    """The captured size, and the colours of the outermost pixels and of all the others."""
    frame = desktop.grab()
    if frame is None:
        return None

    def colours(*parts):
        return sorted({tuple(bgr) for part in parts for bgr in part.reshape(-1, 4)[:, :3].tolist()})

    edges = frame[0], frame[-1], frame[:, 0], frame[:, -1]
    return [frame.shape, colours(*edges), colours(frame[1:-1:9, 1:-1:9])]


def hang_with_the_gil():
    """Until the test sends a byte."""
    library = ctypes.PyDLL("ucrtbase" if sys.platform == "win32" else None)
    read = library._read if sys.platform == "win32" else library.read
    print('"hanging"', flush=True)
    read(0, ctypes.create_string_buffer(1), 1)


def die():
    os.kill(os.getpid(), 9)  # On Windows, this is TerminateProcess.


def beat():
    while True:
        if keyboard:
            keyboard.beat()
        time.sleep(0.02)


threading.Thread(target=beat, daemon=True).start()
for line in sys.stdin:
    answer(line, globals())
