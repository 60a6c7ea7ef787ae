"""Scoring a run's newest checkpoint on whole games."""

from contextlib import ExitStack, closing
from pathlib import Path
from statistics import fmean, median
from typing import Any

from mikiri.video import Video
from mikiri_actors.emulators import open_emulator
from mikiri_actors.source import Emulator
from mikiri_actors.whole_games import play_whole_games
from mikiri_cluster.folder import RunFolder
from mikiri_core.chunk import Game
from mikiri_core.errors import MikiriError
from mikiri_core.policy import Policy
from mikiri_core.seeds import derive_seed
from mikiri_core.tensors import under, unpack
from mikiri_core.threads import use_threads

STICKY = 0.25
# Starts of a run count from 1, so no actor has ever had a seed derived from 0.
_EVALUATION = 0


def game_seed(seed: int, number: int) -> int:
    return derive_seed(seed, _EVALUATION, number)


def summary(games: list[Game]) -> dict[str, Any]:
    scores = [game.score for game in games]
    return {
        "mean": fmean(scores),
        "median": median(scores),
        "scores": scores,
        "lengths": [game.length for game in games],
    }


def evaluate(
    folder: RunFolder, episodes: int, seed: int = 0, sticky: bool = False, video: Path | None = None
) -> dict[str, Any]:
    manifest, config, checkpoint = folder.manifest(), folder.config(), folder.checkpoint()
    if config.env.is_real_game:
        raise MikiriError(f"eval needs an emulator. A real game's fights are in {folder.episodes}.")
    if not checkpoint:
        raise MikiriError(f"{folder.path} has no checkpoint yet.")
    # Emulators have threads of their own, and a waiting PyTorch thread would spin on their cores.
    use_threads(1)
    policy = Policy(manifest, config.cluster.precision, derive_seed(seed, _EVALUATION))
    policy.network.load(under("network", unpack(checkpoint)))
    policy.epsilon = config.explore.evaluation
    env = config.env.model_copy(update={"sticky": STICKY}) if sticky else config.env

    with ExitStack() as cleanup:
        film = video and cleanup.enter_context(closing(Video(video, manifest.contract.tick_s)))

        def open_game(number: int) -> Emulator:
            camera = film.add if film and number == 0 else None
            emulator = open_emulator(env, 1, game_seed(seed, number), camera)
            manifest.admit(emulator.contract, f"{env.id}, as it is now,")
            return emulator

        return summary(play_whole_games(open_game, policy.act, episodes))
