import tomllib
from contextlib import suppress

import cv2
import numpy as np
import pytest

from mikiri import profiles
from mikiri.web.calibrate.fitting import fit_bar, mark
from mikiri.web.calibrate.teaching import first_lesson
from mikiri_actors.screen.hud import Bar, HudReader
from mikiri_actors.screen.hud.conditions import Capture, Condition
from mikiri_core.errors import MikiriError

TRUE = tomllib.loads(profiles.SHIPPED["arena"].read_text())["bars"]["player_hp"]


def read(table, picture):
    return HudReader({"bar": Bar(**table)}).read(picture)["bar"]


@pytest.mark.parametrize("dragged_on", ["full", "hurt"])
def test_a_rough_drag_gives_an_exact_bar(arena, dragged_on):
    for pixels in np.random.default_rng(0).uniform(-1, 8, (3, 4)):
        box = TRUE["box"] + pixels * [-1, -1, 1, 1] / [1280, 720, 1280, 720]
        table = fit_bar(arena[dragged_on][0], tuple(box), None)
        assert table["marker"] == "caps"
        for picture, health in arena["full"], arena["hurt"]:
            assert read(table, picture) == pytest.approx(health, abs=0.03)


def test_a_known_bar_is_only_moved_even_in_a_letterbox(arena):
    picture, health = arena["hurt"]
    boxed = np.pad(picture, ((120, 120), (0, 0), (0, 0)))
    known = TRUE | {"box": [0.5, 0.5, 0.7, 0.52], "aspect": 16 / 9}
    table = fit_bar(boxed, (0.034, 780 / 960, 0.354, 804 / 960), known)
    assert table["box"] == pytest.approx(TRUE["box"], abs=0.004)
    assert table | {"box": None} == known | {"box": None}
    assert read(table, boxed) == pytest.approx(health, abs=0.03)


@pytest.mark.parametrize("colour", [(255, 255, 255), (128, 128, 128), (200, 120, 0)])
@pytest.mark.parametrize("centred", [False, True])
def test_a_plain_bar_of_any_colour(colour, centred):
    def picture(fill):
        left = 200 - round(100 * fill) if centred else 100
        ground = np.full((360, 640, 3), 20, np.uint8)
        return cv2.rectangle(ground, (left, 50, round(200 * fill), 10), colour, cv2.FILLED)

    table = fit_bar(picture(1), (99 / 640, 47 / 360, 301 / 640, 62 / 360), None, centred)
    assert read(table, picture(0.4)) == pytest.approx(0.4, abs=0.03)


def test_any_drag_gives_an_answer_or_a_reason(arena):
    picture, rng = arena["hurt"][0], np.random.default_rng(0)
    for _ in range(15):
        corner = rng.uniform(0, 0.999, 2)
        box = (*corner, *np.minimum(1, corner + 10 ** rng.uniform(-3.5, -0.5, 2)))
        assert Condition(**mark(picture, box)).holds(Capture(picture, {}))
        for attempt, *rest in (fit_bar, None), (fit_bar, TRUE), (first_lesson, "12", False):
            with suppress(MikiriError):
                assert attempt(picture, box, *rest)
