import cv2
import numpy as np
import pytest

from benchmarks.hud import grey
from mikiri.web.calibrate.teaching import first_lesson, next_lesson
from mikiri_actors.screen.frame_processor import read_hud
from mikiri_actors.screen.hud import HudReader
from mikiri_actors.screen.hud.numbers import read_number
from mikiri_core.errors import MikiriError
from tests.actors.screen.easel import easel_profile
from tests.actors.screen.scoreboard import BOX, STYLES, board, taught, with_hearts

RNG = np.random.default_rng(0)
VALUES = [int(RNG.integers(10 ** RNG.integers(1, 7))) for _ in range(24)]


@pytest.fixture(scope="module")
def score():
    return taught()


@pytest.mark.parametrize("style", [style for style in STYLES if style != "tiny"])
def test_numbers_that_were_never_shown_are_read(style):
    number = taught(style)
    assert [read_number(number, board(str(value), style, value)) for value in VALUES] == VALUES


def test_glyphs_that_touch_are_never_misread_and_a_few_more_lessons_settle_them():
    number, lessons = taught("tiny"), 0
    for value in VALUES:
        picture = board(str(value), "tiny")
        if (reading := read_number(number, picture)) != value:
            assert reading is None
            number, lessons = next_lesson(number, picture, str(value)), lessons + 1
    assert lessons <= 4
    assert [read_number(number, board(str(value), "tiny")) for value in VALUES] == VALUES


@pytest.mark.parametrize("style", STYLES)
def test_a_digit_that_was_not_taught_is_unknown_and_not_its_nearest(style):
    number = taught(style)
    for digit in "0123456789":
        glyphs = {name: looks for name, looks in number.glyphs.items() if name != digit}
        without = number.model_copy(update={"glyphs": glyphs})
        assert without.untaught == digit
        assert read_number(without, board(f"2{digit}5", style)) is None


@pytest.mark.parametrize("scale", [0.8, 2.3, 8])
def test_a_window_of_another_size_reads_the_same(score, scale):
    picture = cv2.resize(board("90817"), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    assert read_number(score, picture) == 90817


def test_a_lesson_at_4k_keeps_small_glyphs():
    def large(text):
        return cv2.resize(board(text), (3840, 2160), interpolation=cv2.INTER_CUBIC)

    number = first_lesson(large("1234567890"), BOX, "1234567890", icons=False)
    assert number.size[1] < 400
    assert read_number(number, large("8603")) == 8603


def test_an_empty_box_words_noise_and_a_half_hidden_digit_are_unknown(score):
    hidden = board("105")
    hidden[:, 36:44] = hidden[0, 0]
    noise = np.random.default_rng(0).integers(0, 256, hidden.shape, np.uint8)
    for picture in (
        board(""),
        board("PAUSED"),
        hidden,
        noise,
        np.full_like(noise, 255),
        noise[:3, :3],
    ):
        assert read_number(score, picture) is None


@pytest.mark.parametrize("tint", [(0, 0, 255, 255), (60, 190, 220, 255), (255, 255, 255, 255)])
@pytest.mark.parametrize("style", ["smooth", "dark on light"])
def test_digits_are_read_through_a_flash_and_never_misread(style, tint):
    number, picture = taught(style), board("90817", style)
    flashed = (
        (picture + share * np.subtract(tint, picture)).astype(np.uint8)
        for share in np.arange(0.1, 1, 0.1)
    )
    readings = [read_number(number, each) for each in flashed]
    assert readings[:7] == [90817] * 7 and set(readings) <= {90817, None}


def test_a_font_is_taught_once(score):
    picture, box = np.roll(board("586"), 135, axis=0), (0.05, 0.55, 0.6, 0.75)
    second = first_lesson(picture, box, "586", icons=False, others=[score])
    tables = {"score": score.model_dump(), "ammo": {"box": box, "font": "score"}}
    assert second == easel_profile(numbers=tables).numbers["ammo"] and not second.untaught


def test_commas_signs_and_leading_zeros(score):
    for text in "1,234", "-50":
        score = next_lesson(score, board(text), text)
    readings = [read_number(score, board(text)) for text in ("98,765", "-12", "00470")]
    assert readings == [98765, -12, 470]


@pytest.mark.parametrize(
    ("text", "message"), [("12345678", "does not seem"), ("many", "Type the"), ("721", "typo")]
)
def test_a_wrong_lesson_is_refused(score, text, message):
    score = next_lesson(score, board("121"), "121")
    with pytest.raises(MikiriError, match=message):
        next_lesson(score, board("121"), text)


def test_icons_are_counted_and_none_is_zero_only_beside_the_rest_of_the_hud(score):
    lives = first_lesson(with_hearts(board(""), 3), (0.65, 0.08, 0.99, 0.22), "3", icons=True)

    def read(text, hearts):
        numbers = {"score": score, "lives": lives}
        return read_hud(with_hearts(board(text), hearts), HudReader({}), numbers).numbers["lives"]

    assert [read("7", hearts) for hearts in range(6)] == [0, 1, 2, 3, 4, 5]
    assert (read("", 2), read("", 0)) == (2, None)


def test_in_grey_white_digits_are_read_and_icons_that_vanish_are_unknown_and_not_zero(score):
    lives = first_lesson(with_hearts(board(""), 1), (0.65, 0.08, 0.99, 0.22), "1", icons=True)
    lives = lives.model_copy(update={"colours": ("#dc323c",), "contrast": 100})
    picture = grey(with_hearts(board("42"), 3))
    capture = read_hud(picture, HudReader({}, in_grey=True), {"score": score, "lives": lives})
    assert capture.numbers == {"score": 42, "lives": None}
