import pytest
from pygame import Surface

from mikiri_actors.arena.game import Game, Screen
from mikiri_actors.arena.painter import Painter
from tests.actors.screen.conftest import display, x_server  # noqa: F401
from tests.browser import browser, page  # noqa: F401


@pytest.fixture(scope="session")
def arena():
    """Pictures of one fight, each with the player's true health."""
    game, painter, pictures = Game("boss", seed=0), Painter(Surface((1280, 720))), {}
    moments = {
        "full": lambda: game.screen is Screen.FIGHT,
        "hurt": lambda: game.fight.bars["player_hp"] < 0.7,
        "dead": lambda: game.screen is Screen.DEATH,
    }
    for name, has_come in moments.items():
        while not has_come():
            game.tick()
        pictures[name] = painter.picture(game)[..., :3].copy(), game.fight.bars["player_hp"]
    return pictures
