"""Stable-Baselines3 on an ALE game, with the Atari settings of RL Baselines3 Zoo.

The zoo's schedules run over 10 million steps. Here they run over the time that is given, and
DQN's warm-up is a tenth of the zoo's, or it would take much of that time.
"""

import argparse
import csv
import json
import time
from pathlib import Path
from typing import Any

STARTED = time.monotonic()  # Imports are part of the time, as they are for mikiri.


def make_model(algo: str, game: str, seed: int) -> Any:
    import ale_py
    import gymnasium
    from stable_baselines3 import DQN, PPO
    from stable_baselines3.common.env_util import make_atari_env
    from stable_baselines3.common.vec_env import VecFrameStack

    gymnasium.register_envs(ale_py)
    name = game.title().replace("_", "") + "NoFrameskip-v4"
    envs = VecFrameStack(make_atari_env(name, n_envs=8 if algo == "ppo" else 1, seed=seed), 4)
    if algo == "ppo":
        return PPO(
            "CnnPolicy",
            envs,
            n_steps=128,
            n_epochs=4,
            batch_size=256,
            learning_rate=lambda left: 2.5e-4 * left,
            clip_range=lambda left: 0.1 * left,
            vf_coef=0.5,
            ent_coef=0.01,
            seed=seed,
        )
    return DQN(
        "CnnPolicy",
        envs,
        buffer_size=100_000,
        learning_rate=1e-4,
        batch_size=32,
        learning_starts=10_000,
        target_update_interval=1000,
        train_freq=4,
        gradient_steps=1,
        exploration_fraction=0.1,
        exploration_final_eps=0.01,
        seed=seed,
    )


def train(algo: str, game: str, seed: int, minutes: float, folder: Path) -> None:
    from stable_baselines3.common.callbacks import ConvertCallback

    model = make_model(algo, game, seed)

    def share_left() -> float:
        return max(0.0, 1 - (time.monotonic() - STARTED) / (60 * minutes))

    def follow_the_clock(*_: int) -> None:
        model._current_progress_remaining = share_left()

    model._update_current_progress_remaining = follow_the_clock
    folder.mkdir(parents=True)
    with (folder / "episodes.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["wall_s", "env_steps", "score"])

        def log_games(local: dict[str, Any], _: object) -> bool:
            # Monitor is inside the life and clipping wrappers, so these are whole, raw games.
            for game in (info["episode"] for info in local["infos"] if "episode" in info):
                rows.writerow(
                    [round(time.monotonic() - STARTED, 1), model.num_timesteps, game["r"]]
                )
            return share_left() > 0

        model.learn(10**9, ConvertCallback(log_games))
    model.save(folder / "model", exclude=["_update_current_progress_remaining"])


def evaluate(algo: str, game: str, episodes: int, folder: Path) -> dict[str, object]:
    """Plays the games that `mikiri eval` plays, with the same loop."""
    import numpy as np
    import torch
    from stable_baselines3 import DQN, PPO

    from mikiri.evaluation import game_seed, summary
    from mikiri_actors.atari import Atari
    from mikiri_actors.source import Turn
    from mikiri_actors.whole_games import play_whole_games
    from mikiri_core.config import EnvConfig, ExploreConfig

    class ServedAtari(Atari):
        """Presses FIRE after a lost life, as the wrappers that these agents trained in do."""

        must_fire = False

        def poll(self) -> Turn:
            turn = super().poll()
            self.must_fire = bool(turn.outcome and turn.outcome.life_lost[0])
            return turn

        def act(self, actions: np.ndarray) -> None:
            fires = self.must_fire and self.contract.actions[1] == "fire"
            super().act(np.ones_like(actions) if fires else actions)

    torch.set_num_threads(1)
    model = (PPO if algo == "ppo" else DQN).load(
        folder / "model", custom_objects={"buffer_size": 1}
    )
    model.set_random_seed(0)
    model.exploration_rate = ExploreConfig().evaluation

    def choose(frames: np.ndarray, _vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        actions, _ = model.predict(frames[..., 0])
        return actions, np.zeros(len(actions))

    env = EnvConfig(id=game, size=84)
    return summary(
        play_whole_games(lambda n: ServedAtari(env, 1, game_seed(0, n), None), choose, episodes)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["train", "eval"])
    parser.add_argument("algo", choices=["ppo", "dqn"])
    parser.add_argument("game")
    parser.add_argument("--run", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--episodes", type=int, default=30)
    args = parser.parse_args()
    if args.task == "train":
        train(args.algo, args.game, args.seed, args.minutes, args.run)
    else:
        print(json.dumps(evaluate(args.algo, args.game, args.episodes, args.run)))
