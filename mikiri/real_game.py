"""A real game for other libraries."""

import os

from mikiri.profiles import load_to_play
from mikiri_actors.screen.gym_env import GameEnv


def game_env(profile: str | os.PathLike[str], size: int = 84, colour: bool = False) -> GameEnv:
    """A real game on this screen as a `gymnasium.Env`, by its profile's name or path."""
    game = load_to_play(os.fspath(profile))
    return GameEnv(game, game.spec(size, colour, stack=1))
