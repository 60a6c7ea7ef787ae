"""What really happened, as JSON lines, for tests to compare with what a host saw and pressed."""

import json
import time
from typing import TextIO

from mikiri_actors.arena.fight import Result
from mikiri_actors.arena.game import Game, Screen
from mikiri_actors.arena.rules import TICKS_PER_SECOND


class TruthLog:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._screen: Screen | None = None
        self._result: Result | None = None
        self._bars: dict[str, float] = {}

    def write(self, event: str, **fields: object) -> None:
        line = json.dumps({"time": time.time(), "event": event, **fields})
        print(line, file=self._file, flush=True)

    def watch(self, game: Game) -> None:
        """Writes whatever has changed since the last look."""
        fight = game.fight
        if game.screen is not self._screen:
            self._screen = game.screen
            self.write("screen", screen=game.screen)
            if game.screen is Screen.FIGHT:
                self._bars, self._result = {}, None
                self.write("fight_start", mode=game.mode)
        if game.screen is not Screen.FIGHT:
            return
        bars = {name: round(value, 2) for name, value in fight.bars.items()}
        if bars != self._bars:
            self._bars = bars
            self.write("bars", **bars)
        if fight.result and not self._result:
            self._result = fight.result
            self.write("fight_end", result=fight.result, seconds=fight.ticks / TICKS_PER_SECOND)
