"""EnvPool's Atari games, as the vector of environments that Stable-Baselines3 takes."""

import envpool
import numpy as np
from stable_baselines3.common.vec_env import VecEnv


class PooledAtari(VecEnv):
    """As in the zoo's wrappers, rewards are clipped, and each life is an episode to the agent."""

    def __init__(self, game: str, count: int, seed: int) -> None:
        self._pool = envpool.make_gymnasium(
            game.title().replace("_", "") + "-v5",
            num_envs=count,
            seed=seed,
            episodic_life=True,
            reward_clip=True,
            repeat_action_probability=0.25,
        )
        self._scores = np.zeros(count)
        super().__init__(count, self._pool.observation_space, self._pool.action_space)

    def reset(self):
        return self._pool.reset()[0]

    def step_async(self, actions):
        self._actions = actions

    def step_wait(self):
        frames, rewards, terminated, truncated, info = self._pool.step(self._actions)
        self._scores += info["reward"]
        done, infos = terminated | truncated, [{} for _ in range(self.num_envs)]
        # EnvPool's own "terminated" is of the whole game.
        for env in np.flatnonzero(info["terminated"] | truncated):
            infos[env]["episode"] = {"r": self._scores[env], "l": info["elapsed_step"][env]}
            self._scores[env] = 0
        # The next step goes on to the next life. A call of `reset` would begin a new game.
        return frames, rewards, done, infos

    def close(self):
        self._pool.close()

    def get_attr(self, attr_name, indices=None):
        return [{"render_mode": None}[attr_name]] * self.num_envs

    def _unsupported(self, *_, **__):
        raise NotImplementedError("EnvPool's games are not Python objects.")

    set_attr = env_method = env_is_wrapped = _unsupported
