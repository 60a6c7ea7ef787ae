"""The arena with no window and no clock, as `gym:benchmarks.windowless:Arena-v0`.

The agent has the profile's view, readings, rewards and tick, read from painted pixels as a host
reads them. Only the capture, the key presses and the waiting are gone.
"""

import gymnasium
import numpy as np
import pygame

from mikiri import profiles
from mikiri_actors.arena.game import Game, Screen
from mikiri_actors.arena.painter import Painter
from mikiri_actors.arena.rules import TICKS_PER_SECOND, Control
from mikiri_actors.envs.actions import action_space_of
from mikiri_actors.envs.spaces import space_of
from mikiri_actors.screen.controller.choices import Choices
from mikiri_actors.screen.episode.tracker import EpisodeTracker
from mikiri_actors.screen.frame_processor import FrameProcessor, hud_vector
from mikiri_core.chunk import End

ID = "gym:benchmarks.windowless:Arena-v0"
WINDOW = 640, 360


def profile_of(mode):
    return profiles.load("duel" if mode == "duel" else "arena")


class Arena(gymnasium.Env):
    def __init__(self, mode="boss", size=64, colour=False):
        self._mode, self._profile = mode, profile_of(mode)
        self._reward_weights = np.float32(list(self._profile.reward_weights.values()))
        spec = self._spec = self._profile.spec(size, colour, stack=1)
        self._processor = FrameProcessor(self._profile, spec)
        self._painter = Painter(pygame.Surface(WINDOW))
        self.groups = [list(group.items()) for group in self._profile.action_groups.values()]
        self.action_space, self.observation_space = action_space_of(spec), space_of(spec)
        self.watch = lambda fight: None  # Called before each of the game's own ticks.

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.game = Game(self._mode, int(self.np_random.integers(2**31)))
        while self.game.screen is not Screen.FIGHT:
            self.game.tick()
        self._tracker, self._choices = EpisodeTracker(self._profile), Choices(self._profile)
        self._held, self._step = set(), 0
        self.watch(self.game.fight)
        return self._look()[0], {}

    def step(self, action):
        numbers, tick_s = np.atleast_1d(action).tolist(), self._profile.tick_s
        self._choices.begin(numbers, self._step * tick_s, self._step)
        self._step += 1
        chosen = [group[number] for group, number in zip(self.groups, numbers, strict=True)]
        holds_s = {Control(name): each.hold_s or tick_s for name, each in chosen if each.keys}
        # A key lands a frame after the capture, and a tap lasts about two.
        for frame in range(round(TICKS_PER_SECOND * tick_s)):
            before = self._held
            if frame:
                self._held = {key for key, s in holds_s.items() if frame <= s * TICKS_PER_SECOND}
            self.game.tick(self._held - before, self._held)
            self.watch(self.game.fight)
        seen, reward, ending = self._look()
        if not ending:
            return seen, reward, False, False, {}
        died = ending.end == End.TERMINAL
        return seen, reward, died, not died, {"end": ending.cause}

    def _look(self):
        capture = self._processor.see(self._painter.picture(self.game))
        terms, ending = self._tracker.judge(capture, is_black=False)
        in_effect = self._choices.in_effect(self._step * self._profile.tick_s, self._step)
        vector = np.float32([*hud_vector(capture, self._spec), *in_effect])
        seen = {"frame": self._processor.frame(capture.picture), "vector": vector}
        return seen, float(terms @ self._reward_weights), ending


gymnasium.register("Arena-v0", Arena)
