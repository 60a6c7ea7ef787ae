"""The arena with no window and no clock, as `gym:benchmarks.windowless:Arena-v0`.

The agent has the profile's view, readings, rewards and tick, read from painted pixels as a host
reads them. Only the capture, the key presses and the waiting are gone.
"""

import gymnasium
import numpy as np
import pygame
from gymnasium import spaces

from mikiri import profiles
from mikiri_actors.arena.game import Game, Screen
from mikiri_actors.arena.painter import Painter
from mikiri_actors.arena.rules import TICKS_PER_SECOND, Control
from mikiri_actors.envs.spaces import space_of
from mikiri_actors.screen.episode.tracker import EpisodeTracker
from mikiri_actors.screen.frame_processor import FrameProcessor, hud_vector
from mikiri_core.chunk import End

ID = "gym:benchmarks.windowless:Arena-v0"
WINDOW = 640, 360
SIZE = 64


class Arena(gymnasium.Env):
    def __init__(self, mode="boss"):
        self._mode = mode
        self._profile = profiles.load("arena")
        self._reward_weights = np.float32(list(self._profile.reward_weights.values()))
        spec = self._spec = self._profile.spec(SIZE, colour=False, stack=1)
        self._processor = FrameProcessor(self._profile, spec)
        self._painter = Painter(pygame.Surface(WINDOW))
        self.action_space = spaces.Discrete(len(spec.choices))
        self.observation_space = space_of(spec)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self._game = Game(self._mode, int(self.np_random.integers(2**31)))
        while self._game.screen is not Screen.FIGHT:
            self._game.tick()
        self._tracker, self._held = EpisodeTracker(self._profile), set()
        return self._look(None)[0], {}

    def step(self, action):
        name, chosen = list(self._profile.actions.items())[action]
        controls = {Control(name)} if chosen.keys else set()
        # A key lands a frame after the capture, and a tap lasts about two.
        self._game.tick(held=self._held)
        pressed = controls - self._held
        for frame in range(1, round(TICKS_PER_SECOND * self._profile.tick_s)):
            is_up = chosen.hold_s and frame > chosen.hold_s * TICKS_PER_SECOND
            self._held = set() if is_up else controls
            self._game.tick(pressed if frame == 1 else set(), self._held)
        seen, reward, ending = self._look(action)
        if not ending:
            return seen, reward, False, False, {}
        died = ending.end == End.TERMINAL
        return seen, reward, died, not died, {"end": ending.cause}

    def _look(self, action):
        capture = self._processor.see(self._painter.picture(self._game))
        terms, ending = self._tracker.judge(capture, is_black=False)
        in_effect = np.arange(self.action_space.n) == action
        vector = np.float32([*hud_vector(capture, self._spec), *in_effect])
        seen = {"frame": self._processor.frame(capture.picture), "vector": vector}
        return seen, float(terms @ self._reward_weights), ending


gymnasium.register("Arena-v0", Arena)
