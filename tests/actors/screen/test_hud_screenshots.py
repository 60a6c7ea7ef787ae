"""The shipped profiles on real screenshots, which are other people's and not in the repository."""

import numpy as np
import pytest

from benchmarks.hud import CHANGES, SCREENSHOTS, grey, load_screenshots, score, shipped_reader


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
