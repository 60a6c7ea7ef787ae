"""`gym:benchmarks.photographic:Pan-v0`: frames like a camera's, which hardly compress.

The view drifts over a texture that has a photograph's spectrum and grain, and the reward is for
naming the way that it last moved.
"""

import gymnasium
import numpy as np
from gymnasium import spaces

WORLD, VIEW, STRIDE, STEPS = 1024, 256, 8, 50


class Pan(gymnasium.Env):
    observation_space = spaces.Box(0, 255, (VIEW, VIEW, 3), np.uint8)
    action_space = spaces.Discrete(2)

    frequencies = np.fft.fftfreq(WORLD)
    falloff = 1 / (np.hypot(*np.meshgrid(frequencies, frequencies)) + 1 / WORLD)
    noise = np.random.default_rng(0).normal(size=(3, WORLD, WORLD))
    texture = np.fft.ifft2(np.fft.fft2(noise) * falloff).real.transpose(1, 2, 0)
    world = (128 + 50 * texture / texture.std()).clip(0, 255).astype(np.uint8, order="C")

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self._top, self._left = self.np_random.integers(WORLD - VIEW, size=2)
        return self._move(), {}

    def step(self, action):
        reward = float(action == self._way)
        return self._move(), reward, False, False, {}

    def _move(self):
        self._way = self.np_random.integers(2)
        self._left = (self._left + STRIDE * (2 * self._way - 1)) % (WORLD - VIEW)
        self._top = (self._top + 1) % (WORLD - VIEW)
        return self.world[self._top : self._top + VIEW, self._left : self._left + VIEW]


gymnasium.register("Pan-v0", Pan, max_episode_steps=STEPS)
