"""Learn games from pixels."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mikiri_actors.game.env import GameEnv


def game_env(profile: str, size: int = 84, colour: bool = False) -> "GameEnv":
    """A real game on this screen as a `gymnasium.Env`, by its profile's name or path."""
    # Imported late, since every command imports this module and most need none of it.
    from mikiri.profiles import load_to_play
    from mikiri_actors.game.env import GameEnv

    return GameEnv(load_to_play(profile), size, colour)
