"""Continuous control with no options, beside Stable-Baselines3's defaults, each on one core.

CarRacing needs `pip install box2d`.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean

import gymnasium

import mikiri

EPISODES = 10


def of_mikiri(game: str, minutes: float) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        run = mikiri.train(f"gym:{game}", run=folder, minutes=minutes, serial=True)
        return mikiri.evaluate(run, EPISODES)["mean"], run.status.env_steps


def of_sb3(algo: str, game: str, minutes: float) -> tuple[float, int]:
    end = time.monotonic() + 60 * minutes
    import stable_baselines3 as sb3
    import torch
    from stable_baselines3.common.evaluation import evaluate_policy

    torch.set_num_threads(1)
    env = gymnasium.make(game)
    policy = "CnnPolicy" if env.observation_space.shape[1:] else "MlpPolicy"
    model = getattr(sb3, algo)(policy, env, seed=1)
    model.learn(10**9, callback=lambda *_: time.monotonic() < end)
    scores, _ = evaluate_policy(model, model.get_env(), EPISODES, return_episode_rewards=True)
    return fmean(scores), model.num_timesteps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--peers", nargs="+", default=["PPO"])
    args = parser.parse_args()
    with ProcessPoolExecutor(2) as pool:
        jobs = {"mikiri": pool.submit(of_mikiri, args.game, args.minutes)}
        jobs |= {each: pool.submit(of_sb3, each, args.game, args.minutes) for each in args.peers}
        for name, job in jobs.items():
            print(
                "| {} | {} | {:g} | {:,.0f} | {:,} |".format(
                    args.game, name, args.minutes, *job.result()
                )
            )


if __name__ == "__main__":
    main()
