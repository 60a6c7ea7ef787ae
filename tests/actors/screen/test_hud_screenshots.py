"""The shipped profiles on real screenshots, which are other people's and not in the repository."""

import json

import cv2
import numpy as np
import pytest

from benchmarks.hud import (
    CHANGES,
    SCREENSHOTS,
    grey,
    load_screenshots,
    painted_back,
    painted_out,
    score,
    shipped_reader,
)
from mikiri import profiles
from mikiri.web.calibrate.teaching import first_lesson
from mikiri_actors.screen.hud.conditions import Capture
from mikiri_actors.screen.hud.numbers import read_number


@pytest.fixture(scope="module")
def screenshots():
    if not (SCREENSHOTS / "labels.json").is_file():
        pytest.skip(f"needs the screenshots in {SCREENSHOTS}")
    return load_screenshots(SCREENSHOTS)


@pytest.mark.parametrize("change", CHANGES)
def test_nine_readings_in_ten_are_close_none_is_far_and_absent_bars_are_unknown(
    screenshots, change
):
    result = score(screenshots, CHANGES[change])
    assert result.visible > 0 and result.absent > 0
    assert result.close >= 0.9 * result.visible
    assert result.worst_error <= 0.10
    assert result.invented == 0


def test_in_grey_most_are_read_and_none_wrongly(screenshots):
    result = score(screenshots, grey)
    assert result.close >= 0.75 * result.visible
    assert result.worst_error <= 0.05 and result.invented == 0


def test_only_an_empty_track_reads_zero(screenshots):
    assert any(0 in shot.fills.values() for shot in screenshots)
    for shot in screenshots:
        for name, reading in shipped_reader(shot.profile).read(shot.image).items():
            assert (reading == 0) == (shot.fills[name] == 0)


@pytest.mark.parametrize("profile", ["sekiro", "elden-ring"])
def test_the_scenery_from_the_middle_of_a_screenshot_is_no_bar(screenshots, profile):
    for shot in screenshots:
        scenery = np.roll(shot.image, len(shot.image) // 2, axis=0)
        assert set(shipped_reader(profile).read(scenery).values()) == {None}


def test_dark_souls_2_is_read_as_it_is_and_as_painted_back_or_out(screenshots):
    real, same = load_screenshots(SCREENSHOTS / "more"), CHANGES["none"]
    assert score(real, same).close == 8
    synthetic = [painted_back(shot, fill) for shot in real for fill in (0.6, 0.3, 0)]
    result = score([*synthetic, *map(painted_out, real)], same)
    # The blurriest frame's empty stamina bar is unknown.
    assert (result.close, result.visible, result.invented) == (
        23,
        24,
        0,
    ) and result.worst_error <= 0.03


@pytest.mark.parametrize(
    ("name", "left", "pitch"), [("hk_hornet.png", 42, 39), ("ss_lace_hurt.png", 122, 33)]
)
def test_masks_are_counted_over_any_scenery(screenshots, name, left, pitch):
    picture = cv2.imread(str(SCREENSHOTS / "more" / name))
    label = json.loads((SCREENSHOTS / "more" / "labels.json").read_text())["frames"][name]
    top, masks = 48 + (label["crop"] or [0, 0])[1], label["counts"]["masks"]
    box = tuple(np.divide([left, top, 480, top + 42], picture.shape[1::-1] * 2))
    number = first_lesson(picture, box, str(masks), icons=True)
    for fewer in range(masks + 1):
        hurt, cut = picture.copy(), left - 2 + pitch * fewer
        hurt[top : top + 42, cut:] = picture[300:342, cut:]  # Synthetic: scenery in their place.
        assert read_number(number, hurt) == fewer


def test_lock_ons_dot_is_seen_in_nearly_all_frames_that_have_it(screenshots):
    (is_gone, _), names = profiles.load("sekiro").upkeep["lock_on"].when, load_names()
    without = {"ai_noboss.png", "sp_death.png", "sp_full_health.png", "er_GreatEnemyFelled.png"}
    gone = {
        n
        for n, shot in zip(names, screenshots, strict=True)
        if is_gone.holds(Capture(shot.image, {}))
    }
    assert len(gone ^ without) <= 1


def load_names():
    return list(json.loads((SCREENSHOTS / "labels.json").read_text())["frames"])
