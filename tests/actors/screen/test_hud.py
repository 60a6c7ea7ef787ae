"""The HUD reader on bars that the tests draw."""

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from benchmarks.hud import CHANGES, grey, shipped_reader
from mikiri.web.calibrate.images import is_grey, reader_for
from mikiri_actors.screen.hud import Bar, HudReader, draw_readings

LEFT, TOP, LENGTH, HEIGHT = 120, 620, 400, 10
BOX = (LEFT / 1280, TOP / 720, (LEFT + LENGTH) / 1280, (TOP + HEIGHT) / 720)
RED, GREY, YELLOW, LIGHT = (40, 50, 150), (128, 128, 128), (30, 140, 170), (170, 180, 180)
STYLES = {
    "plain": {},
    "caps": {"marker": "caps"},
    "growing caps": {"marker": "caps", "shortest": 0.3},
    "growing rail": {"marker": "rail", "shortest": 0.3},
    "centre": {"grows": "centre"},
    "centre tick": {"grows": "centre", "marker": "tick"},
}
READERS = {
    style: HudReader({"bar": Bar(box=BOX, colours=["#963228"], **fields)})
    for style, fields in STYLES.items()
}
MARKED_ENDS = ["caps", "growing caps", "growing rail"]


def scenery(seed=0):
    blobs = np.random.default_rng(seed).integers(30, 120, (9, 16, 3), np.uint8)
    return cv2.resize(blobs, (1280, 720), interpolation=cv2.INTER_CUBIC)


def frame(style, fill, *, length=LENGTH, trail=None, colour=RED, image=None):
    """A see-through track with a fill, and perhaps a trail as (colour, share of the track)."""
    image = scenery() if image is None else image
    bar = READERS[style].bars["bar"]
    rows, right, width = slice(TOP, TOP + HEIGHT), LEFT + length, round(fill * length)
    image[TOP - 2 : TOP + HEIGHT + 2, LEFT:right] //= 3
    start = LEFT if bar.grows == "right" else LEFT + (length - width) // 2
    if trail:
        image[rows, start + width : start + width + round(trail[1] * length)] = trail[0]
    image[rows, start : start + width] = colour
    if bar.marker == "caps":
        image[TOP - 6 : TOP + HEIGHT + 6, [LEFT - 2, LEFT - 1, right, right + 1]] = LIGHT
    if bar.marker == "rail":
        image[TOP + HEIGHT : TOP + HEIGHT + 2, LEFT:right] = LIGHT
    if bar.marker == "tick":
        image[rows, LEFT + length // 2 - 1 : LEFT + length // 2 + 1] = LIGHT
    return image


def read(style, image):
    return READERS[style].read(image)["bar"]


def read_in_grey(style, image):
    return reader_for(grey(image), READERS[style].bars).read(grey(image))["bar"]


@pytest.mark.parametrize("style", STYLES)
def test_every_fill_is_read_over_any_scenery(style):
    for seed, fill in enumerate(np.linspace(0.05, 1, 20)):
        image = frame(style, fill, image=scenery(seed))
        assert read(style, image) == pytest.approx(fill, abs=0.015)


@pytest.mark.parametrize("change", CHANGES)
def test_size_shape_compression_brightness_and_shifts_leave_a_reading_alone(change):
    for style in STYLES:
        assert read(style, CHANGES[change](frame(style, 0.62))) == pytest.approx(0.62, abs=0.03)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("fill", [0.3, 0.9])
def test_in_grey_a_bar_with_caps_or_a_tick_is_read_and_any_other_is_unknown(style, fill):
    reading = read_in_grey(style, frame(style, fill, image=scenery() // 3))
    is_marked = "caps" in style or "tick" in style
    assert reading == (pytest.approx(fill, abs=0.02) if is_marked else None)


def test_in_grey_a_fill_that_is_darker_than_the_scenery_is_not_an_empty_track():
    sky = np.full((720, 1280, 3), 130, np.uint8)
    assert read_in_grey("caps", frame("caps", 0.5, image=sky)) == pytest.approx(0.5, abs=0.02)


def test_a_picture_whose_only_colour_is_a_thin_bar_is_not_grey():
    image = np.zeros((720, 1280, 3), np.uint8)
    image[1:6, 100:300] = RED
    assert not is_grey(image) and is_grey(grey(image))


@pytest.mark.parametrize("style", ["growing caps", "growing rail"])
@pytest.mark.parametrize("length", [130, 260, 400])
@pytest.mark.parametrize("fill", [0.2, 0.9, 1])
def test_a_growing_track_is_measured_to_its_own_end(style, length, fill):
    assert read(style, frame(style, fill, length=length)) == pytest.approx(fill, abs=0.02)


@pytest.mark.parametrize("style", ["plain", *MARKED_ENDS])
@pytest.mark.parametrize("trail", [(GREY, 0.04), (GREY, 0.3), (YELLOW, 0.04), (YELLOW, 0.6)])
def test_a_damage_trail_is_not_fill(style, trail):
    assert read(style, frame(style, 0.4, trail=trail)) == pytest.approx(0.4, abs=0.015)


@pytest.mark.parametrize("style", ["plain", *MARKED_ENDS])
def test_a_bar_that_grows_leftwards_reads_as_its_mirror_image_does(style):
    box = 1 - BOX[2], BOX[1], 1 - BOX[0], BOX[3]
    reader = HudReader({"bar": Bar(box=box, colours=["#963228"], grows="left", **STYLES[style])})
    found = reader.find(frame(style, 0.3)[:, ::-1].copy())["bar"]
    assert found.fraction == pytest.approx(0.3, abs=0.015)
    assert found.fill[::2] == pytest.approx((1280 - LEFT - 120, 1280 - LEFT), abs=3)


@pytest.mark.parametrize("length", [200, 400])
@pytest.mark.parametrize("fill", [0, 0.4, 1])
def test_a_framed_bar_is_measured_to_the_end_of_its_frame(length, fill):
    image, right = scenery(), LEFT + length
    image[TOP - 3 : TOP + HEIGHT + 3, LEFT:right] = GREY
    image[TOP - 1 : TOP + HEIGHT + 1, LEFT:right] = 25
    image[TOP : TOP + HEIGHT, LEFT : LEFT + round(fill * length)] = RED
    reader = HudReader(
        {"bar": Bar(box=BOX, colours=["#963228"], marker="frame", shortest=0.3, slack=0.004)}
    )
    assert reader.read(image)["bar"] == pytest.approx(fill, abs=0.02)
    assert reader.read(scenery())["bar"] is None


def test_an_end_that_fades_to_white_is_fill():
    image = frame("growing rail", 0.5, length=200)
    image[TOP : TOP + HEIGHT, LEFT + 76 : LEFT + 100] = np.linspace(RED, (220, 220, 220), 24)
    assert read("growing rail", image) == pytest.approx(0.5, abs=0.015)


@pytest.mark.parametrize("style", MARKED_ENDS)
def test_an_empty_track_reads_zero_and_a_sliver_does_not(style):
    assert read(style, frame(style, 0)) == 0
    assert 0 < read(style, frame(style, 0.015)) < 0.03


def test_an_empty_track_with_no_marker_is_unknown():
    assert read("plain", frame("plain", 0)) is None


@pytest.mark.parametrize("style", MARKED_ENDS)
def test_a_fill_of_the_wrong_colour_is_unknown_and_not_zero(style):
    assert read(style, frame(style, 0.5, colour=RED[::-1])) is None


@pytest.mark.parametrize("style", STYLES)
def test_scenery_noise_and_flat_screens_are_unknown(style):
    noise = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)
    flat = [np.full((720, 1280, 3), colour, np.uint8) for colour in (0, 255, RED)]
    for image in [noise, *flat, *map(scenery, range(10))]:
        assert read(style, image) is read_in_grey(style, image) is None


@pytest.mark.parametrize("style", STYLES)
def test_a_stripe_across_the_screen_is_not_a_full_bar(style):
    image = scenery()
    image[TOP : TOP + HEIGHT] = RED
    assert read(style, image) is None


@pytest.mark.parametrize("fill", [0, 0.3])
def test_scenery_of_the_fills_own_colour_is_not_fill(fill):
    image = frame("growing caps", fill, image=np.full((720, 1280, 3), RED, np.uint8))
    assert read("growing caps", image) == pytest.approx(fill, abs=0.015)


def test_a_bar_is_followed_within_its_slack_and_no_farther():
    image = frame("caps", 0.5)
    assert read("caps", np.roll(image, (-20, 20), (0, 1))) == pytest.approx(0.5, abs=0.015)
    assert read("caps", np.roll(image, -50, 0)) is None


@pytest.mark.parametrize("style", MARKED_ENDS)
def test_a_bar_that_slides_out_of_reach_never_reads_empty(style):
    image = frame(style, 0.5)
    for shift in range(-55, 56):
        assert read(style, np.roll(image, shift, axis=0)) in (None, pytest.approx(0.5, abs=0.03))


def test_a_hud_may_stretch_with_its_window():
    reader = HudReader({"bar": Bar(box=BOX, colours=["#963228"], aspect="window")})
    image = cv2.resize(frame("plain", 0.7), (1000, 900))
    assert reader.read(image)["bar"] == pytest.approx(0.7, abs=0.015)


def test_bgra_and_a_view_of_it_read_like_bgr():
    image = frame("caps", 0.5)
    bgra = np.dstack([image, np.zeros((720, 1280), np.uint8)])
    assert read("caps", bgra) == read("caps", bgra[..., :3]) == read("caps", image) is not None


@pytest.mark.parametrize("size", [(0, 0), (1, 1), (2, 900), (900, 2), (90, 160)], ids=str)
def test_a_window_too_small_to_show_a_bar_is_unknown(size):
    assert read("caps", np.zeros((*size, 3), np.uint8)) is None


@pytest.mark.parametrize("style", STYLES)
def test_any_box_on_any_picture_gives_a_fraction_or_unknown(style):
    rng = np.random.default_rng(0)
    image = cv2.resize(rng.choice(np.uint8([RED, LIGHT, (0, 0, 0)]), (60, 50)), (640, 360))
    reader = HudReader(READERS[style].bars)
    for _ in range(200):
        high = rng.uniform(0.005, 0.05)
        wide = min(1, high * rng.uniform(1.1, 30))
        left, top = rng.choice([0, rng.random(), 1], 2) * (1 - wide, 1 - high)
        box = np.clip([left, top, left + wide, top + high], 0, 1).tolist()
        slack = rng.choice([0.001, 0.035, 0.2])
        reader.bars["bar"] = Bar(box=box, colours=["#963228"], slack=slack, **STYLES[style])
        reading = reader.read(image)["bar"]
        assert reading is None or 0 <= reading <= 1


@pytest.mark.parametrize("image", [np.zeros((720, 1280), np.uint8), np.zeros((720, 1280, 3))])
def test_an_array_with_no_channels_or_of_floats_is_refused(image):
    with pytest.raises(ValueError, match="expected uint8"):
        read("plain", image)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"box": [120, 620, 520, 630]}, "less than or equal to 1"),
        ({"box": [0.1, 0.8, 0.3, 0.01]}, "left, top, right, bottom"),
        ({"colours": ["red"]}, "pattern"),
        ({"colours": []}, "at least 1"),
        ({"shortest": 0.5}, "shortest needs marker"),
        ({"marker": "tick"}, "does not go with"),
        ({"marker": "caps", "grows": "centre"}, "does not go with"),
    ],
)
def test_a_table_that_cannot_work_is_refused(fields, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Bar(**{"box": BOX, "colours": ["#963228"], **fields})


def test_drawing_outlines_the_fill_where_it_was_found_on_a_copy():
    image = np.roll(frame("caps", 0.5), 15, axis=1)
    before = image.copy()
    drawn = draw_readings(image, READERS["caps"])
    assert np.array_equal(image, before)
    green = np.flatnonzero((drawn[TOP + HEIGHT // 2] == (0, 255, 0)).all(axis=1))
    assert green == pytest.approx([LEFT + 15, LEFT + 15 + LENGTH / 2], abs=2)


def test_drawing_shows_where_an_unknown_bar_was_expected():
    drawn = draw_readings(np.zeros((720, 1280, 4), np.uint8), READERS["caps"])
    assert np.flatnonzero(drawn[TOP + HEIGHT // 2].any(axis=1)).tolist() == [LEFT, LEFT + LENGTH]


@pytest.mark.parametrize(
    ("profile", "bars"),
    [
        ("sekiro", {"player_hp", "boss_hp", "player_posture", "boss_posture"}),
        ("elden-ring", {"player_hp", "player_stamina", "boss_hp"}),
        ("dark-souls-2", {"player_hp", "player_stamina", "boss_hp"}),
    ],
)
def test_every_bar_of_a_shipped_profile_is_unknown_on_a_black_frame(profile, bars):
    assert shipped_reader(profile).read(np.zeros((1080, 1920, 3), np.uint8)) == dict.fromkeys(bars)
