"""Scoring a run's newest checkpoint on whole games."""

import os
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import fmean, median
from typing import TypedDict

import torch

from mikiri.agent import trained_policy
from mikiri_actors.envs.base import Emulator
from mikiri_actors.envs.emulators import open_emulator
from mikiri_actors.episodes import EPISODES_AT_ONCE, play_episodes
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.chunk import Episode
from mikiri_core.config.run import GYM, EnvConfig
from mikiri_core.config.schema import validated
from mikiri_core.errors import MikiriError
from mikiri_core.seeds import derive_seed

STICKY = 0.25
# Starts of a run count from 1, so no actor has ever had a seed derived from 0.
_EVALUATION = 0


class Scores(TypedDict):
    mean: float
    median: float
    scores: list[float]
    lengths: list[int]
    sticky: float


def game_seed(seed: int, number: int) -> int:
    return derive_seed(seed, _EVALUATION, number)


def summary(episodes: list[Episode], sticky: float) -> Scores:
    scores = [episode.score for episode in episodes]
    return {
        "mean": fmean(scores),
        "median": median(scores),
        "scores": scores,
        "lengths": [episode.length for episode in episodes],
        "sticky": sticky,
    }


def evaluate(
    run: str | os.PathLike[str],
    episodes: int = 30,
    *,
    seed: int = 0,
    best: bool = False,
    sticky: bool | None = None,
    video: str | os.PathLike[str] | None = None,
) -> Scores:
    """Plays whole games with the newest checkpoint, or the best. `video` films the first.

    Actions are sticky as they were in training, unless `sticky` says otherwise.
    """
    folder = RunFolder(Path(run))
    manifest, config = folder.manifest(), folder.config()
    if config.env.is_real_game:
        raise MikiriError("eval needs an emulator. `mikiri play` scores a real game.")
    if episodes < 1:
        raise MikiriError(f"Cannot score {episodes} games.")
    policy = trained_policy(folder, derive_seed(seed, _EVALUATION), best)
    env = config.env
    if sticky is not None:
        chance = STICKY if sticky else 0
        env = validated(EnvConfig, env.model_dump() | {"sticky": chance}, "--sticky")

    with ExitStack() as cleanup:
        # A waiting PyTorch thread would spin on the cores that the emulators' threads need.
        cleanup.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        film = None
        if video:
            from mikiri.reports.video import Video  # It loads FFmpeg, which is slow.

            film = cleanup.enter_context(closing(Video(Path(video), manifest.spec.tick_s)))

        def open_env(number: int) -> Emulator:
            camera = film.add if film and number == 0 else None
            emulator = open_emulator(env, 1, game_seed(seed, number), camera)
            manifest.spec.admit(emulator.spec, f"{env.id}, as it is now,")
            return emulator

        # A Gymnasium environment may own a port or a window, so no more open than in training.
        at_once = min(EPISODES_AT_ONCE, env.count) if env.id.startswith(GYM) else EPISODES_AT_ONCE
        return summary(play_episodes(open_env, policy, episodes, at_once), env.sticky)
