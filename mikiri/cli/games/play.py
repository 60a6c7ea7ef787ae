import secrets
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from pathlib import Path
from statistics import fmean

from mikiri import profiles
from mikiri.cli.arguments import natural, positive
from mikiri.cli.games.common import keep_playing, rows_without_a_run
from mikiri.runs import folder_named
from mikiri_actors.actor import Actor, Chooser
from mikiri_actors.envs.emulators import open_emulator
from mikiri_actors.screen.actor import NO_WEIGHTS, NoRun, ScreenActor
from mikiri_actors.screen.host.spool import host_home
from mikiri_actors.viewer import Viewer
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.chunk import Chunk
from mikiri_core.config.run import REAL_GAME
from mikiri_core.errors import MikiriError, Stopped
from mikiri_core.process import stop_on_signals, use_threads
from mikiri_core.seeds import derive_seed


class Scores:
    def __init__(self, wanted: int | None) -> None:
        self.all: list[float] = []
        self._wanted = wanted

    def note(self, chunk: Chunk) -> None:
        if episode := chunk.episode:
            self.all.append(episode.score)
            about = f"score {_rounded(episode.score)} in {episode.length:,} steps ({episode.cause})"
            print(f"game {len(self.all)}: {about}", flush=True)
            if len(self.all) == self._wanted:
                raise Stopped("That was the last game.")


def _rounded(score: float) -> str:
    return f"{score:.3g}" if abs(score) < 1 else f"{round(score, 2):g}"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", nargs="?", help="a run folder")
    add("--games", metavar="N", type=positive, help="stop after this many whole games")
    add("--profile", metavar="PROFILE", help="a real game's profile, if it is not the shipped one")
    add("--seed", metavar="N", type=natural, help="picks an emulator's games (default: new ones)")


def run(args: Namespace) -> None:
    folder, scores = RunFolder(Path(folder_named(args.run))), Scores(args.games)
    seed = derive_seed(secrets.randbits(32) if args.seed is None else args.seed, 0)
    use_threads(1)
    from mikiri.agent import trained_policy  # It imports PyTorch, which is slow.

    policy = trained_policy(folder, seed)
    policy.version = NO_WEIGHTS
    policy.warm_up()

    if folder.config().env.is_real_game:
        _on_the_screen(folder, args.profile, policy, scores)
    elif args.profile:
        raise MikiriError(f"--profile is for a real game, and {folder.path} plays an emulator.")
    else:
        _in_a_window(folder, seed, policy, scores)
    if scores.all:
        print(f"mean {_rounded(fmean(scores.all))} over {len(scores.all)} whole games")


def _in_a_window(folder: RunFolder, seed: int, policy: Chooser, scores: Scores) -> None:
    manifest, env = folder.manifest(), folder.config().env
    with (
        stop_on_signals() as stop,
        closing(Viewer(f"mikiri plays {env.id}", manifest.spec.tick_s)) as viewer,
        closing(open_emulator(env, 1, seed, viewer.show)) as emulator,
        suppress(Stopped),
    ):
        manifest.spec.admit(emulator.spec, f"{env.id}, as it is now,")
        actor = Actor(emulator, policy, NoRun(scores.note))
        while not stop.is_set():
            actor.step()


def _on_the_screen(folder: RunFolder, source: str | None, policy: Chooser, scores: Scores) -> None:
    manifest = folder.manifest()
    name = manifest.spec.game.removeprefix(REAL_GAME)
    if not source and name not in profiles.SHIPPED:
        raise MikiriError(f'Give --profile FILE, the profile of "{name}" on this machine.')
    profile = profiles.load_to_play(source or name)
    profile.check_fit(manifest.spec)
    link = NoRun(scores.note)
    with closing(ScreenActor(profile, manifest.spec, policy, link, host_home())) as actor:
        keep_playing(profile, actor.step, lambda: rows_without_a_run(actor.beat()))
