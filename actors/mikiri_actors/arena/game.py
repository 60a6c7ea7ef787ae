"""Fights one after another, and the screens between them."""

from collections.abc import Set
from enum import StrEnum, auto
from random import Random
from typing import Literal, get_args

from mikiri_actors.arena import rules
from mikiri_actors.arena.duel.fight import Duel
from mikiri_actors.arena.fight import Fight
from mikiri_actors.arena.rules import Control

Mode = Literal["boss", "enemies", "duel"]
MODES: tuple[Mode, ...] = get_args(Mode)
LOADING_TICKS = rules.TICKS_PER_SECOND


class Screen(StrEnum):
    LOADING = auto()
    FIGHT = auto()
    DEATH = auto()
    VICTORY = auto()


class Game:
    """Starts on the loading screen. The same seed and controls give the same game."""

    fight: Fight | Duel
    screen: Screen
    _ticks_left: int

    def __init__(self, mode: Mode = "boss", seed: int | None = None) -> None:
        if mode not in MODES:
            raise ValueError(f"unknown mode {mode!r}: the arena has {', '.join(MODES)}")
        self.mode = mode
        self._random = Random(seed)
        self._load_fight()

    def tick(self, pressed: Set[Control] = frozenset(), held: Set[Control] = frozenset()) -> None:
        """Plays 1/60 s, given what went down since the last tick and what is down now."""
        if self.screen is Screen.FIGHT:
            self.fight.tick(pressed, held)
            if self.fight.result:
                self._count_down_to(Screen(self.fight.result))
        elif self.screen is Screen.LOADING:
            self._count_down_to(Screen.FIGHT)
        elif Control.CONFIRM in pressed:
            self._load_fight()

    def _count_down_to(self, screen: Screen) -> None:
        self._ticks_left -= 1
        if self._ticks_left == 0:
            self.screen = screen
            self._ticks_left = rules.FALL_TICKS

    def _load_fight(self) -> None:
        # Its own generator, so that how one fight was played does not change the next.
        random = Random(self._random.getrandbits(64))
        enemies = random.sample(rules.ENEMIES, rules.ENEMIES_PER_FIGHT)
        foes = rules.BOSS_LIVES if self.mode == "boss" else enemies
        self.fight = Duel(random) if self.mode == "duel" else Fight(foes, random)
        self.screen = Screen.LOADING
        self._ticks_left = LOADING_TICKS
