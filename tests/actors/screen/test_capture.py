"""A fast camera is trusted only as far as mss agrees with it."""

import threading

import numpy as np
import pytest

from mikiri_actors.screen.desktop import capture
from mikiri_actors.screen.desktop.capture import COMPARISONS, Checked, Screen
from mikiri_actors.screen.desktop.screen import Rect

AREA = Rect(0, 0, 160, 90)
SCENE = np.zeros((90, 160, 4), np.uint8)
SCENE[:40, :, 2], SCENE[:, :70, 1] = 200, 120


class Camera:
    def __init__(self, *pictures):
        self.pictures, self.grabs, self.is_closed = pictures, 0, False

    def grab(self, area):
        picture, self.grabs = self.pictures[min(self.grabs, len(self.pictures) - 1)], self.grabs + 1
        if isinstance(picture, Exception):
            raise picture
        return picture

    def close(self):
        self.is_closed = True


def test_one_that_agrees_takes_over_until_it_fails():
    moved = np.roll(SCENE, 2, 1)
    fast, sure = Camera(moved, moved, None, moved, OSError("lost")), Camera(SCENE)
    camera = Checked(lambda: fast, lambda: sure)
    is_fast = [camera.grab(AREA) is moved for _ in range(7)]
    assert is_fast == [False, True, False, True, False, False, False] and fast.grabs == 5


@pytest.mark.parametrize(
    "wrong", [0 * SCENE, SCENE[..., [2, 1, 0, 3]], SCENE // 2, SCENE[::-1], SCENE[:, :150]]
)
def test_one_that_differs_is_never_used_and_a_black_screen_proves_nothing(wrong):
    fast, sure = Camera(wrong), Camera(*[0 * SCENE] * 20, SCENE)
    camera = Checked(lambda: fast, lambda: sure)
    assert all(camera.grab(AREA) is not wrong for _ in range(40))
    assert fast.is_closed and fast.grabs == 20 + COMPARISONS


def test_a_camera_may_be_slow_to_start_but_one_that_hangs_later_is_replaced(monkeypatch):
    hung, sure, released = Camera(), Camera(SCENE), threading.Event()
    first, limits = SCENE.copy(), iter([0.6, None])
    hung.grab = lambda area: released.wait(next(limits)) or first
    monkeypatch.setattr(capture, "LONGEST_CAPTURE_S", 0.2)
    monkeypatch.setattr(capture, "Mss", lambda: sure)
    screen = Screen(lambda: hung)
    assert screen.grab(AREA) is first
    assert screen.grab(AREA) is None and screen.grab(AREA) is SCENE
    released.set()
