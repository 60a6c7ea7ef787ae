"""A small sword fight in a real window, for trying the whole path without owning a game.

`game` and all that it imports are pure logic, `painter` draws a game on any surface, and `window`
lets a person or a host play it.
"""

import os

# pygame reads this as it is imported, so it must be set before any module here imports it.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
