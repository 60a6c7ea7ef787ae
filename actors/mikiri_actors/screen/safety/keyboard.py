"""The only way in which the host presses anything."""

import getpass
import hashlib
import os
import tempfile
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Self

from filelock import FileLock

from mikiri_actors.screen.desktop import Desktop
from mikiri_actors.screen.desktop.keys import known_key
from mikiri_actors.screen.safety.watchdog import Watchdog
from mikiri_core.process import held


def one_player() -> AbstractContextManager[None]:
    """Keys go to whichever window has focus, so a desktop can have only one player."""
    desktop = f"{getpass.getuser()} {os.environ.get('DISPLAY', '').removesuffix('.0')}"
    name = hashlib.sha256(os.fsencode(desktop)).hexdigest()[:16]
    lock = FileLock(Path(tempfile.gettempdir(), f"mikiri-desktop-{name}.lock"), timeout=1)
    return held(lock, "Another mikiri is already playing on this desktop. Stop that one first.")


class Keyboard:
    """Holds keys and mouse buttons in the game, and only while that is safe.

    Use it as a context manager, on the desktop's thread. A watchdog process releases everything
    if the host dies, or goes a second without `beat` or `hold`. A dry run does all the same
    bookkeeping, `held` included, and sends nothing.
    """

    def __init__(
        self,
        desktop: Desktop,
        *,
        stop_key: str,
        pause_key: str,
        takeover_key: str | None = None,
        dry_run: bool = False,
    ) -> None:
        self._hotkeys = [known_key(key) for key in (stop_key, pause_key, takeover_key) if key]
        if self._hotkeys[0] == self._hotkeys[1]:
            raise ValueError(f'"{stop_key}" cannot be both the stop key and the pause key.')
        self._desktop = desktop
        self._watchdog = Watchdog(*self._hotkeys)
        self._board = self._watchdog.board
        self._board.dry_run = dry_run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def held(self) -> frozenset[str]:
        return self._board.held()

    @property
    def is_dry_run(self) -> bool:
        return bool(self._board.dry_run)

    @property
    def stopped(self) -> bool:
        """Whether the stop key was pressed, or the keyboard closed. It is final."""
        return bool(self._board.stopped)

    @property
    def paused(self) -> bool:
        return bool(self._board.paused)

    @property
    def taken_over(self) -> bool:
        """Whether a person holds the key to play."""
        return bool(self._board.taken_over)

    def beat(self) -> None:
        """Says that the host is alive. If the watchdog is not, releases all and raises."""
        self._board.host_beat, self._board.window = time.monotonic(), self._desktop.window
        if self.stopped:
            return
        try:
            self._watchdog.is_watching()
        except BaseException:
            self.close()
            raise

    def hold(self, keys: Iterable[str]) -> bool:
        """Makes exactly these keys held, and beats.

        While the game may not be played, it releases all and returns False, even for no keys.
        """
        wanted = [self._playable(key) for key in keys]
        self.beat()
        held = self.held
        for key in held.difference(wanted):
            self._release(key)
        fresh = [key for key in dict.fromkeys(wanted) if key not in held]
        # Keys that only stay down need the focus too: they would repeat into another window.
        done = all(map(self._press, fresh)) if fresh else self._may_press()
        if not done:
            self.release_all()
        return done

    def point(self, at: tuple[float, float]) -> bool:
        """Moves the pointer to these fractions of the window, if the game may be played."""
        return self._may_press() and (self._board.dry_run or self._desktop.point(at))

    def move(self, right: int, down: int) -> bool:
        """Moves the mouse by so much, if the game may be played."""
        if (may_move := self._may_press()) and not self._board.dry_run:
            self._desktop.move(right, down)
        return may_move

    def release_all(self) -> None:
        with ExitStack() as releases:  # One that fails does not keep the others down.
            for key in self.held:
                releases.callback(self._release, key)

    def close(self) -> None:
        """Releases all and ends the watchdog. The desktop stays open."""
        self._board.stopped = True
        self._watchdog.close()
        self.release_all()  # The watchdog has done it already, unless it was dead.

    def _playable(self, name: str) -> str:
        key = known_key(name)
        if key in self._hotkeys:
            raise ValueError(f'"{key}" is the stop or the pause key, so it cannot be played.')
        return key

    def _may_press(self) -> bool:
        if self.stopped or self.paused or self.taken_over:
            return False
        return self._watchdog.is_watching() and self._desktop.has_focus()

    def _press(self, key: str) -> bool:
        if not self._may_press():
            return False
        self._board.mark(key, True)
        pressed = self._board.dry_run or self._desktop.down(key)
        # The watchdog may have cleared the mark just before the key went down.
        self._board.mark(key, pressed)
        return bool(pressed)

    def _release(self, key: str) -> None:
        if not self._board.dry_run:
            self._desktop.up(key)
        self._board.mark(key, False)
