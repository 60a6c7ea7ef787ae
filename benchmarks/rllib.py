"""RLlib's APPO on an ALE game, with the settings of its own tuned example for Atari.

That example has dozens of runners with two games each. Here each core but the learner's gets one
runner, with more games, and the entropy bonus falls over the time that is given.
"""

import os
from typing import Any

import gymnasium
import numpy as np

from benchmarks.peer import Choose, Job, main

SIZE, STACK, FRAME_SKIP = 64, 4, 4
RUNNERS = max(1, len(os.sched_getaffinity(0)) - 1)
GAMES_PER_RUNNER = 8
ENTROPY = 0.01
MODULE = "default_policy"


class LogGames(gymnasium.Wrapper[Any, Any, Any, Any]):
    """It goes inside the life and clipping wrappers, so it sees whole, raw games."""

    def __init__(self, env: gymnasium.Env[Any, Any], job: Job) -> None:
        super().__init__(env)
        self._job, self._frames, self._score = job, 0, 0.0

    def step(self, action: Any) -> Any:
        _, reward, terminated, truncated, _ = result = super().step(action)
        self._frames += 1
        self._score += float(reward)
        if terminated or truncated:
            # The games go in step, so this one's count stands for all.
            self._job.log_game(self._frames // FRAME_SKIP * GAMES_PER_RUNNER * RUNNERS, self._score)
            self._score = 0
        return result


def make_config(job: Job) -> Any:
    from ray.rllib.algorithms.appo import APPOConfig
    from ray.rllib.connectors.env_to_module.frame_stacking import FrameStackingEnvToModule
    from ray.rllib.connectors.learner.frame_stacking import FrameStackingLearner
    from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
    from ray.rllib.env.wrappers.atari_wrappers import wrap_atari_for_new_api_stack
    from ray.tune.registry import register_env

    def make_env(_: object) -> Any:
        env = LogGames(gymnasium.make(f"ale_py:{job.gym_id}"), job)
        return wrap_atari_for_new_api_stack(env, SIZE, FRAME_SKIP)

    register_env("game", make_env)
    network = DefaultModelConfig(
        vf_share_layers=True,
        conv_filters=[(width, 4, 2) for width in (16, 32, 64, 128)],
        conv_activation="relu",
        head_fcnet_hiddens=[256],
    )
    return (
        APPOConfig()
        .environment("game", clip_rewards=True)
        .env_runners(
            num_env_runners=RUNNERS,
            num_envs_per_env_runner=GAMES_PER_RUNNER,
            env_to_module_connector=lambda *_, **__: FrameStackingEnvToModule(num_frames=STACK),
        )
        .learners(num_learners=0)
        .training(
            learner_connector=lambda *_, **__: FrameStackingLearner(num_frames=STACK),
            train_batch_size_per_learner=500,
            target_network_update_freq=2,
            lr=5e-4,
            vf_loss_coeff=1.0,
            entropy_coeff=ENTROPY,
            broadcast_interval=5,
            circular_buffer_num_batches=4,
            circular_buffer_iterations_per_batch=2,
        )
        .rl_module(model_config=network)
        .reporting(min_time_s_per_iteration=2)
        .debugging(seed=job.seed)
    )


def train(job: Job) -> None:
    from mikiri_cluster.workers.ray.session import ray_session

    # This keeps Ray on loopback.
    with ray_session(None, {}):
        import torch

        torch.set_num_threads(1)
        algorithm = make_config(job).build_algo()
        learner = algorithm.learner_group._learner
        entropy = learner.entropy_coeff_schedulers_per_module[MODULE]
        entropy.get_current_value = lambda: ENTROPY * job.share_left()
        while job.share_left():
            algorithm.train()
        learner.module[MODULE].save_to_path(job.folder / "module")
        algorithm.stop()


def load(job: Job) -> Choose:
    import torch
    from ray.rllib.core.rl_module import RLModule

    module = RLModule.from_checkpoint(job.folder / "module")

    def choose(frames: np.ndarray) -> np.ndarray:
        seen = torch.from_numpy(frames).movedim(1, -1) / 128 - 1
        logits = module.forward_inference({"obs": seen})["action_dist_inputs"]
        return torch.distributions.Categorical(logits=logits).sample().numpy()

    return choose


if __name__ == "__main__":
    main(["appo"], SIZE, train, load)
