"""A script that stands in for a decent person at the arena: it watches the screen, and presses
real keys. It answers a flare 200 to 300 ms late, attacks an open foe, and makes mistakes.

    python -m benchmarks.scripted_player    # beside `mikiri arena` and `mikiri record arena`
"""

import argparse
import heapq
import signal
import sys
import time
from contextlib import closing
from random import Random

import numpy as np

from mikiri_actors.arena.effects import SIGNS, SPARK
from mikiri_actors.arena.game import Screen
from mikiri_actors.arena.painter import CARDS
from mikiri_actors.arena.window import TITLE
from mikiri_actors.screen.desktop import Desktop, open_desktop
from mikiri_actors.screen.hud.conditions import crop

REACTION_S = 0.2, 0.3
TAP_S = 0.05, 0.12
BETWEEN_CLICKS_S = 0.18, 0.32
WRONG_KEY, NO_ANSWER = 0.05, 0.03
FIDGETS_A_SECOND = 0.25
GLANCE_S = 0.015
ATTACK, GUARD, DODGE = "mouse_left", "mouse_right", "shiftleft"

SIGN, STARS = (0.45, 0.15, 0.55, 0.27), (0.6, 0.31, 0.635, 0.355)
CORNER = (0.0, 0.0, 0.02, 0.02)


def shows(picture, box, colour):
    return bool((crop(picture, box)[..., 2::-1] == np.array(colour, np.uint8)).all(2).any())


def cue_in(picture):
    """The key that the screen asks for."""
    if any(shows(picture, CORNER, CARDS[end][0]) for end in (Screen.DEATH, Screen.VICTORY)):
        return "enter"
    for attack, (colour, _) in SIGNS.items():
        if shows(picture, SIGN, colour):
            return DODGE if attack == "sweep" else GUARD
    return ATTACK if shows(picture, STARS, SPARK) else None


class ScriptedPlayer:
    def __init__(self, desktop: Desktop, seed: int) -> None:
        self._desktop, self._random = desktop, Random(seed)
        self._cue = None
        self._again_at = 0.0
        self._plan = []  # A heap of (when, key, whether it goes down).

    def step(self) -> None:
        at = time.perf_counter()
        picture = self._desktop.grab() if self._desktop.has_focus() else None
        if picture is not None:
            self._react(cue_in(picture), at)
        while self._plan and self._plan[0][0] <= time.perf_counter():
            _, key, down = heapq.heappop(self._plan)
            if not down:
                self._desktop.up(key)
            elif self._desktop.has_focus():
                self._desktop.down(key)
        wake_at = min(at + GLANCE_S, *(when for when, _, _ in self._plan), float("inf"))
        time.sleep(max(0, wake_at - time.perf_counter()))

    def close(self) -> None:
        for _, key, _ in self._plan:
            self._desktop.up(key)

    def _react(self, cue, at) -> None:
        random, is_new = self._random, cue != self._cue
        self._cue = cue
        if cue in (GUARD, DODGE):
            if is_new and random.random() > NO_ANSWER:
                other = GUARD if cue == DODGE else DODGE
                self._press(other if random.random() < WRONG_KEY else cue, at, TAP_S)
        elif cue and (is_new or at >= self._again_at):
            self._press(cue, at, TAP_S)
            self._again_at = at + (1 if cue == "enter" else random.uniform(*BETWEEN_CLICKS_S))
        elif not cue and not self._plan and random.random() < FIDGETS_A_SECOND * GLANCE_S:
            key = random.choice([ATTACK, ATTACK, "a", "d"])
            self._press(key, at, TAP_S if key == ATTACK else (0.15, 0.4))

    def _press(self, key, seen_at, hold_s) -> None:
        down_at = seen_at + self._random.uniform(*REACTION_S)
        heapq.heappush(self._plan, (down_at, key, True))
        heapq.heappush(self._plan, (down_at + self._random.uniform(*hold_s), key, False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with closing(open_desktop(TITLE)) as desktop, closing(ScriptedPlayer(desktop, seed)) as player:
        while True:
            player.step()
