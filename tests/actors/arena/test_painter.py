import itertools
import tomllib
from importlib.resources import files

import cv2
import numpy as np
import pytest
from pygame import Surface

from mikiri_actors.arena import rules
from mikiri_actors.arena.fighters import Stance
from mikiri_actors.arena.game import MODES, Game, Screen
from mikiri_actors.arena.painter import CARDS, Painter
from mikiri_actors.screen.hud import Bar, HudReader
from tests.actors.arena.players import at_random, reacting

SIZES = [(320, 180), (800, 450), (1000, 700), (1280, 720), (1917, 1041)]


@pytest.fixture(scope="module")
def reader():
    profile = tomllib.loads((files("mikiri") / "profiles" / "arena.toml").read_text())
    return HudReader({name: Bar(**table) for name, table in profile["bars"].items()})


def moments(player, every, mode="boss"):
    """The game now and then, up to and including the screen that ends its first fight."""
    game = Game(mode, seed=1)
    for tick in itertools.count():
        over = game.screen in (Screen.DEATH, Screen.VICTORY)
        if over or tick % every == 0:
            yield game
        if over:
            return
        game.tick(*(player(game.fight) if game.screen is Screen.FIGHT else ()))


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_the_hud_reader_sees_the_true_bars_in_a_fight_and_none_between_fights(reader, size):
    painter = Painter(Surface(size))
    screens, emptied, trailed = set(), set(), set()
    for game in itertools.chain(moments(at_random(0, 6), 20), moments(reacting(0), 20)):
        readings = reader.read(painter.picture(game))
        screens.add(game.screen)
        if game.screen is not Screen.FIGHT:
            assert readings == dict.fromkeys(game.fight.bars)
            continue
        assert readings == pytest.approx(game.fight.bars, abs=0.03)
        for name, gauge in game.fight.gauges.items():
            assert (readings[name] == 0) == (gauge.value == 0) or not name.endswith("_hp")
            if gauge.value == 0:
                emptied.add(name)
            if gauge.trail > gauge.value + 5:
                trailed.add(name)
    assert screens == set(Screen)
    assert emptied & trailed >= {"player_hp", "boss_hp"}


@pytest.mark.parametrize("mode", MODES)
def test_sending_only_the_changed_places_gives_the_same_picture_as_a_fresh_start(mode):
    size = (333, 187)
    painter, screen = Painter(Surface(size)), Surface(size)
    player = at_random(0, 6) if mode == "duel" else reacting(0, slips=0.4)
    for game in moments(player, every=25, mode=mode):
        for rect in painter.paint(game):
            screen.blit(painter.surface, rect, rect)
        fresh = Painter(Surface(size))
        fresh.paint(game)
        assert screen.get_buffer().raw == fresh.surface.get_buffer().raw


@pytest.mark.parametrize("size", [(1, 1), (640, 2), (2, 360)], ids=str)
def test_a_window_dragged_down_to_nothing_is_still_drawn(size):
    painter = Painter(Surface(size))
    for game in moments(reacting(0), every=40):
        assert painter.picture(game).shape == (size[1], size[0], 4)


@pytest.mark.parametrize("screen", CARDS)
def test_the_top_of_a_screen_between_fights_is_one_colour_of_its_own(screen):
    game, painter = Game(), Painter(Surface((320, 180)))
    for game.screen in Screen:
        top = painter.picture(game)[:60, :, 2::-1].astype(int)
        share = (np.abs(top - CARDS[screen][0]).max(axis=-1) < 30).mean()
        assert share == 1 if game.screen is screen else share < 0.1


def test_telegraphs_and_their_progress_differ_in_a_small_grey_frame():
    game, painter = Game(), Painter(Surface((320, 180)))
    game.screen = Screen.FIGHT
    foe = game.fight.foe
    attacks = [rules.SLASH, rules.THRUST, rules.SMASH, rules.SWEEP]
    frames = []
    for foe.attack, ticks_left in itertools.product(attacks, [46, 19, 18, 3]):
        foe.take(Stance.WINDUP, ticks_left)
        middle = cv2.cvtColor(painter.picture(game)[20:155, 92:227], cv2.COLOR_BGRA2GRAY)
        frames.append(cv2.resize(middle, (64, 64), interpolation=cv2.INTER_AREA))
    for one, other in itertools.combinations(frames, 2):
        assert (cv2.absdiff(one, other) > 30).sum() > 25
