"""What the peers' scripts share: the clock, the log of games, the evaluation and the command."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

STARTED = time.monotonic()  # Imports are part of the time, as they are for mikiri.
STACK = 4

Choose = Callable[[np.ndarray], np.ndarray]  # From stacks of grey frames to actions.


class Job(NamedTuple):
    algo: str
    game: str
    seed: int
    minutes: float
    folder: Path
    started: float = STARTED

    @property
    def gym_id(self) -> str:
        return self.game.title().replace("_", "") + "NoFrameskip-v4"

    def share_left(self) -> float:
        return max(0.0, 1 - (time.monotonic() - self.started) / (60 * self.minutes))

    def log_game(self, env_steps: int, score: float) -> None:
        with (self.folder / "episodes.csv").open("a") as file:
            print(f"{time.monotonic() - self.started:.1f},{env_steps},{score}", file=file)


class Stacking:
    """A peer's policy, as mikiri's loop asks for one."""

    def __init__(self, choose: Choose) -> None:
        self._choose, self._stacks = choose, None

    def act(self, observation, previous_actions, is_first):
        from mikiri_core.spec import Decision

        newest = observation.images[0][:, None, ..., 0]
        repeated = newest.repeat(STACK, 1)
        older = repeated if self._stacks is None else self._stacks
        self._stacks = np.concatenate([older[:, 1:], newest], 1)
        self._stacks[is_first] = repeated[is_first]
        return Decision(np.asarray(self._choose(self._stacks))[:, None], None, None)

    def keep(self, rows):
        self._stacks = self._stacks[rows]


def evaluate(game: str, size: int, choose: Choose, episodes: int, sticky: bool) -> object:
    """Plays the games that `mikiri eval` plays, with the same loop."""
    import torch

    from mikiri.evaluation import STICKY, game_seed, summary
    from mikiri_actors.envs.atari import Atari
    from mikiri_actors.envs.base import TimeStep
    from mikiri_actors.episodes import play_episodes
    from mikiri_core.config.run import EnvConfig

    class ServedAtari(Atari):
        """Presses FIRE after a lost life, as the wrappers that these agents trained in do."""

        must_fire = False

        def poll(self) -> TimeStep:
            step = super().poll()
            self.must_fire = bool(step.outcome and step.outcome.life_lost[0])
            return step

        def act(self, actions: np.ndarray) -> None:
            fires = self.must_fire and self.spec.choice_names[1] == "fire"
            super().act(np.ones_like(actions) if fires else actions)

    torch.set_num_threads(1)
    torch.manual_seed(0)
    env = EnvConfig(id=game, size=size, sticky=STICKY * sticky)
    games = play_episodes(
        lambda number: ServedAtari(env, 1, game_seed(0, number), None),
        Stacking(choose),
        episodes,
    )
    return summary(games, env.sticky)


def main(
    algos: list[str], size: int, train: Callable[[Job], None], load: Callable[[Job], Choose]
) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("task", choices=["train", "eval"])
    parser.add_argument("algo", choices=algos)
    parser.add_argument("game")
    parser.add_argument("--run", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--episodes", type=int, default=30)
    parser.add_argument("--sticky", action="store_true")
    args = parser.parse_args()
    job = Job(args.algo, args.game, args.seed, args.minutes, args.run.absolute())
    if args.task == "train":
        job.folder.mkdir(parents=True)
        (job.folder / "episodes.csv").write_text("wall_s,env_steps,score\n")
        train(job)
    else:
        print(json.dumps(evaluate(job.game, size, load(job), args.episodes, args.sticky)))
