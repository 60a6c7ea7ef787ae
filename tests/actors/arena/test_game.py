import itertools
import subprocess
import sys

import pytest

from mikiri_actors.arena import rules
from mikiri_actors.arena.game import Game, Screen
from mikiri_actors.arena.rules import Control
from tests.actors.arena.players import at_random


def test_an_empty_bar_is_shown_before_the_death_screen_which_waits_for_enter():
    game = Game(seed=0)
    seen = []
    for tick in range(1900):
        seen.append((game.screen, game.fight.bars["player_hp"] == 0))
        if tick == 1799:
            game.tick({Control.CONFIRM})
        else:
            game.tick({Control.ATTACK} if game.screen is Screen.DEATH else set())
    states, ticks = zip(*((k, len(list(run))) for k, run in itertools.groupby(seen)), strict=True)
    assert states == (
        (Screen.LOADING, False),
        (Screen.FIGHT, False),
        (Screen.FIGHT, True),
        (Screen.DEATH, True),
        (Screen.LOADING, False),
        (Screen.FIGHT, False),
    )
    assert ticks[2] >= 30
    assert sum(ticks[:4]) == 1800
    assert ticks[4] == 60


def test_a_seed_fixes_the_fight():
    def history(seed):
        fight, player = Game("enemies", seed).fight, at_random(0, period=6)
        return [fight.tick(*player(fight)) or fight.bars for _ in range(600)]

    assert history(1) == history(1) != history(2)


def test_every_ordinary_enemy_turns_up():
    assert {Game("enemies", seed).fight.foe.breed for seed in range(30)} == set(rules.ENEMIES)


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="boss, enemies, duel"):
        Game("bosses")


def test_the_logic_needs_no_pygame():
    check = "import sys, mikiri_actors.arena.game; sys.exit('pygame' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
