import numpy as np

from mikiri_actors.screen.episode.liveness import LivenessCheck
from mikiri_actors.screen.hud.conditions import Capture
from tests.actors.screen.easel import easel_profile

PICTURE = np.zeros((4, 4, 4), np.uint8)
TICKS = 50


def troubles(readings, numbers=lambda tick: {}, frame=lambda tick: tick):
    liveness = LivenessCheck(easel_profile(fight={"ready": [], "frozen_s": 1, "stale_s": 2}))
    captures = [Capture(PICTURE, readings(tick), numbers(tick)) for tick in range(TICKS)]
    return {
        liveness.trouble(capture, np.array([frame(tick)])) for tick, capture in enumerate(captures)
    }


def test_a_score_that_stands_still_is_no_trouble_but_a_still_picture_is():
    assert troubles(lambda _: {}, lambda _: {"score": 0}) == {None}
    assert "the picture is frozen" in troubles(lambda _: {}, frame=lambda _: 0)


def test_jitter_and_flicker_are_not_movement_but_a_slow_drain_is():
    assert "no bar is moving" in troubles(lambda tick: {"boss": [0.5, 0.51, None][tick % 3]})
    assert troubles(lambda tick: {"boss": 1 - tick / 400}) == {None}


def test_a_bar_that_the_game_may_hide_is_not_missed():
    assert troubles(lambda tick: {"boss": 1 - tick / TICKS, "player": None}) == {None}
