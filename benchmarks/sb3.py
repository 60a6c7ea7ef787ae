"""Stable-Baselines3 on an ALE game, with the Atari settings of RL Baselines3 Zoo.

The zoo's schedules run over 10 million steps. Here they run over the time that is given, and
DQN's warm-up is a tenth of the zoo's, or it would take much of that time. `envpool` is the same
PPO on EnvPool's emulator, with sticky actions.
"""

from typing import Any

from benchmarks.peer import Choose, Job, main


def make_envs(job: Job) -> Any:
    count = 1 if job.algo == "dqn" else 8
    if job.algo == "envpool":
        from benchmarks.pooled_atari import PooledAtari

        return PooledAtari(job.game, count, job.seed)

    import ale_py
    import gymnasium
    from stable_baselines3.common.env_util import make_atari_env
    from stable_baselines3.common.vec_env import VecFrameStack

    gymnasium.register_envs(ale_py)
    return VecFrameStack(make_atari_env(job.gym_id, count, job.seed), 4)


def make_model(job: Job) -> Any:
    from stable_baselines3 import DQN, PPO

    envs = make_envs(job)
    if job.algo != "dqn":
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
            seed=job.seed,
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
        seed=job.seed,
    )


def train(job: Job) -> None:
    from stable_baselines3.common.callbacks import ConvertCallback

    model = make_model(job)

    def follow_the_clock(*_: int) -> None:
        model._current_progress_remaining = job.share_left()

    def log_games(local: dict[str, Any], _: object) -> bool:
        # Monitor is inside the life and clipping wrappers, so these are whole, raw games.
        for game in (info["episode"] for info in local["infos"] if "episode" in info):
            job.log_game(model.num_timesteps, game["r"])
        return job.share_left() > 0

    model._update_current_progress_remaining = follow_the_clock
    model.learn(10**9, ConvertCallback(log_games))
    model.save(job.folder / "model", exclude=["_update_current_progress_remaining"])


def load(job: Job) -> Choose:
    from stable_baselines3 import DQN, PPO

    from mikiri_core.config.run import ExploreConfig

    kind = DQN if job.algo == "dqn" else PPO
    model = kind.load(job.folder / "model", custom_objects={"buffer_size": 1})
    model.set_random_seed(0)
    model.exploration_rate = ExploreConfig().evaluation
    return lambda frames: model.predict(frames)[0]


if __name__ == "__main__":
    main(["ppo", "dqn", "envpool"], 84, train, load)
