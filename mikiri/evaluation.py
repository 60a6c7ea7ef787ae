"""Scoring an agent on whole games."""

import os
from contextlib import ExitStack, suppress
from statistics import fmean, median
from typing import TYPE_CHECKING, TypedDict

import torch

from mikiri.agent import trained_policy
from mikiri.playing import Games, optional_video, screen_actor
from mikiri.saved import profile_of, saved_agent
from mikiri_actors.envs.base import Emulator
from mikiri_actors.envs.emulators import open_emulator
from mikiri_actors.episodes import EPISODES_AT_ONCE, play_episodes
from mikiri_actors.screen.profile import Profile
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.status import RandomPlay
from mikiri_core.chunk import Episode
from mikiri_core.config.run import GYM, EnvConfig
from mikiri_core.config.schema import validated
from mikiri_core.errors import MikiriError, Stopped
from mikiri_core.policy import Policy
from mikiri_core.seeds import derive_seed
from mikiri_core.spec import Manifest
from mikiri_learner.algorithms import make_policy

if TYPE_CHECKING:
    from mikiri_actors.video import Video

STICKY = 0.25
# Starts of a run count from 1, so no actor has ever had a seed derived from 0.
_EVALUATION = 0


class Scores(TypedDict):
    mean: float
    median: float
    scores: list[float]
    lengths: list[int]
    ends: list[str]
    terms: dict[str, float]  # For a real game, what each reward term paid in a mean game.
    sticky: float


def game_seed(seed: int, number: int) -> int:
    return derive_seed(seed, _EVALUATION, number)


def summary(
    episodes: list[Episode], sticky: float, terms: dict[str, float] | None = None
) -> Scores:
    scores = [episode.score for episode in episodes]
    return {
        "mean": fmean(scores),
        "median": median(scores),
        "scores": scores,
        "lengths": [episode.length for episode in episodes],
        "ends": [episode.cause for episode in episodes],
        "terms": terms or {},
        "sticky": sticky,
    }


def evaluate(
    run: str | os.PathLike[str],
    episodes: int = 30,
    *,
    seed: int = 0,
    best: bool = False,
    random: bool = False,
    sticky: bool | None = None,
    profile: str | os.PathLike[str] | None = None,
    video: str | os.PathLike[str] | None = None,
) -> Scores:
    """Plays whole games with the newest checkpoint, or the best. `video` films the first.

    Actions are sticky as they were in training, unless `sticky` says otherwise. With `random`, no
    agent plays, and the run keeps the scores to compare itself with.
    """
    agent = saved_agent(run)
    manifest, trained_on = agent.manifest(), agent.config().env
    if episodes < 1:
        raise MikiriError(f"Cannot score {episodes} games.")
    if profile and not trained_on.is_real_game:
        raise MikiriError(f"--profile is for a real game, and {agent.path} plays an emulator.")
    env = trained_on
    if sticky is not None:
        chance = STICKY if sticky else 0
        env = validated(EnvConfig, env.model_dump() | {"sticky": chance}, "--sticky")
    policy_seed = derive_seed(seed, _EVALUATION)
    # A policy that has been given no weights picks at random.
    policy = (
        make_policy(manifest, "auto", policy_seed)
        if random
        else trained_policy(agent, policy_seed, best)
    )

    with ExitStack() as cleanup:
        # A waiting PyTorch thread would spin on the cores that the emulators' threads need.
        cleanup.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        film = cleanup.enter_context(optional_video(video, manifest.spec.tick_s))
        if env.is_real_game:
            result = _on_the_screen(profile_of(agent, profile), manifest, policy, episodes, film)
        else:
            result = _in_emulators(env, manifest, policy, episodes, seed, film)
    if random and isinstance(agent, RunFolder) and env == trained_on and not profile:
        breaks = agent.status().score_breaks
        agent.save_random_play(RandomPlay(scores=result["scores"], score_breaks=breaks))
    return result


def _in_emulators(
    env: EnvConfig,
    manifest: Manifest,
    policy: Policy,
    episodes: int,
    seed: int,
    film: "Video | None",
) -> Scores:
    def open_env(number: int) -> Emulator:
        camera = film.add if film and number == 0 else None
        emulator = open_emulator(env, 1, game_seed(seed, number), camera)
        manifest.spec.admit(emulator.spec, f"{env.id}, as it is now,")
        return emulator

    # A Gymnasium environment may own a port or a window, so no more open than in training.
    at_once = min(EPISODES_AT_ONCE, env.count) if env.id.startswith(GYM) else EPISODES_AT_ONCE
    return summary(play_episodes(open_env, policy, episodes, at_once), env.sticky)


def _on_the_screen(
    profile: Profile, manifest: Manifest, policy: Policy, episodes: int, film: "Video | None"
) -> Scores:
    """The stop key ends it early, with the games that are over."""
    games = Games(profile.reward_weights, episodes)
    with screen_actor(profile, manifest.spec, policy, games, film, films=1) as actor:
        actor.env.start_afresh()
        with suppress(Stopped):
            while True:
                actor.step()
    if not games.episodes:
        raise MikiriError("It was stopped before any game was over.")
    return summary(games.episodes, 0, games.terms)
