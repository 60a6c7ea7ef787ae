import json
import secrets
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing, nullcontext, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mikiri.cli.arguments import AGENT_HELP, BEST_HELP, OWN_PROFILE_HELP, natural, positive
from mikiri.cli.games.common import keep_playing, rows_without_a_run
from mikiri.playing import Games, optional_video, screen_actor
from mikiri.runs import folder_named
from mikiri.saved import SavedAgent, profile_of, saved_agent
from mikiri_actors.actor import Actor
from mikiri_actors.envs.emulators import open_emulator
from mikiri_actors.screen.actor import NO_WEIGHTS, NoRun
from mikiri_actors.viewer import Viewer
from mikiri_core.chunk import Episode
from mikiri_core.errors import MikiriError, Stopped
from mikiri_core.process import stop_on_signals, use_threads
from mikiri_core.seeds import derive_seed

if TYPE_CHECKING:
    from mikiri_actors.video import Video
    from mikiri_core.policy import Policy


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", nargs="?", help=AGENT_HELP)
    add("--best", action="store_true", help=BEST_HELP)
    add("--games", metavar="N", type=positive, help="stop after this many whole games")
    add("--profile", metavar="PROFILE", help=OWN_PROFILE_HELP)
    add("--seed", metavar="N", type=natural, help="picks an emulator's games (default: new ones)")
    add("--video", metavar="FILE", type=Path, help="film it all, as .mp4 or .webm")
    add("--json", action="store_true", help="print JSON, at the end")


def run(args: Namespace) -> None:
    agent = saved_agent(folder_named(args.run))
    spec, env = agent.manifest().spec, agent.config().env
    if args.profile and not env.is_real_game:
        raise MikiriError(f"--profile is for a real game, and {agent.path} plays an emulator.")
    profile = profile_of(agent, args.profile) if env.is_real_game else None
    games = Games(profile.reward_weights if profile else {}, args.games, _tell)
    seed = derive_seed(secrets.randbits(32) if args.seed is None else args.seed, 0)
    use_threads(1)
    # They import PyTorch, which is slow.
    from mikiri.agent import trained_policy
    from mikiri.evaluation import summary

    policy = trained_policy(agent, seed, args.best)
    with (
        redirect_stdout(sys.stderr) if args.json else nullcontext(),
        optional_video(args.video, spec.tick_s) as video,
    ):
        if profile:
            with screen_actor(profile, spec, policy, games, video) as actor:
                keep_playing(profile, actor.step, lambda: rows_without_a_run(actor.beat()))
        else:
            _in_a_window(agent, seed, policy, games, video)
    result = summary(games.episodes, env.sticky, games.terms) if games.episodes else None
    if args.json:
        print(json.dumps(result or {"scores": []}))
    elif result:
        print(f"mean {_rounded(result['mean'])} over {len(games.episodes)} whole games")


def _tell(number: int, episode: Episode) -> None:
    about = f"score {_rounded(episode.score)} in {episode.length:,} steps ({episode.cause})"
    print(f"game {number}: {about}", flush=True)


def _rounded(score: float) -> str:
    return f"{score:.3g}" if abs(score) < 1 else f"{round(score, 2):g}"


def _in_a_window(
    agent: SavedAgent, seed: int, policy: "Policy", games: Games, video: "Video | None"
) -> None:
    spec, env = agent.manifest().spec, agent.config().env
    policy.version = NO_WEIGHTS
    policy.warm_up()

    def show(picture: np.ndarray) -> None:
        viewer.show(picture)
        if video:
            video.add(picture)

    with (
        stop_on_signals() as stop,
        closing(Viewer(f"mikiri plays {env.id}", spec.tick_s)) as viewer,
        closing(open_emulator(env, 1, seed, show)) as emulator,
        suppress(Stopped),
    ):
        spec.admit(emulator.spec, f"{env.id}, as it is now,")
        actor = Actor(emulator, policy, NoRun(games.note))
        while not stop.is_set():
            actor.step()
