"""Games without bars: scores, survival, events, and screens that lead to each other."""

import cv2
import numpy as np
import pytest

from mikiri import profiles
from mikiri_actors.screen.episode.reset import Stuck, reset
from mikiri_actors.screen.episode.rewards import CountRewardTerm
from mikiri_actors.screen.episode.tracker import EpisodeTracker
from mikiri_actors.screen.frame_processor import FrameProcessor, is_black
from mikiri_actors.screen.hud.conditions import Capture, Condition, crop, shrunk
from mikiri_actors.screen.hud.template import to_template
from mikiri_actors.screen.profile import Profile
from mikiri_core.config.schema import validated
from mikiri_core.errors import MikiriError
from tests.actors.screen.scoreboard import BOX, board, taught

WORDS = 0.06, 0.08, 0.45, 0.2
SCORE = {"score": taught()}


def profile_with(**tables):
    least = {"name": "game", "window": "game", "actions": {"a": {}, "b": {}}}
    return validated(Profile, least | {"rewards": {"time": 1}} | tables, "game.toml")


def shows(text, style="smooth"):
    return {"box": WORDS, "picture": to_template(shrunk(crop(board(text, style), WORDS), 48, 8))}


def judged(profile, pictures):
    processor, tracker = (
        FrameProcessor(profile, profile.spec(64, False, 1)),
        EpisodeTracker(profile),
    )
    turns = [tracker.judge(processor.see(picture), is_black(picture)) for picture in pictures]
    terms = dict(
        zip(profile.terms, np.array([terms for terms, _ in turns]).T.tolist(), strict=True)
    )
    return terms, [ending and ending.cause for _, ending in turns], tracker


@pytest.mark.parametrize(
    ("counts", "readings", "paid"),
    [
        ("gains", [None, 40, 45, None, None, 70, 70], [0, 0, 0, 0, 0, 5, 25]),
        ("gains", [105, 5, 5, 5, 105, 106, 106], [0, 0, 0, 0, 0, 0, 1]),
        ("gains", [100, 0, 100, 0, 0, 3, 3], [0, 0, 0, 0, 0, 0, 3]),
        ("gains", [9, *[1] * 20, 3, 3], [0] * 22 + [2]),
        ("losses", [3, 2, 3, 2, 2, None, 0, 0], [0, 0, 0, 0, 1, 0, 0, 2]),
        ("losses", [2, 3, 2, 2, *[3] * 21, 2, 2], [0] * 26 + [1]),
        ("losses", [53, 58, 58, 58, 53, 53, 52, 52], [0] * 7 + [1]),
        ("losses", [53, 33, 33, 53, 53, 52, 52], [0, 0, 20, 0, -20, 0, 1]),
        ("both", [50, 90, 50, 40, 40, 65, 65], [0, 0, 0, 0, -10, 0, 25]),
    ],
    ids=[
        "unknown",
        "half hidden",
        "begun again",
        "begun at 1",
        "blinking",
        "extra life",
        "misread high",
        "misread low",
        "healed",
    ],
)
def test_a_tally_pays_only_for_what_really_changed(counts, readings, paid):
    tally = CountRewardTerm(counts)
    assert [tally.counted(reading) for reading in readings] == paid


def test_a_score_pays_its_points_and_a_marked_screen_ends_the_game():
    over = {"when": [shows("GAME OVER")], "for_s": 0.1}
    profile = profile_with(numbers=SCORE, endings={"over": over})
    texts = "0", "5", "", "12", "12", "GAME OVER", "GAME OVER"
    terms, endings, _ = judged(profile, map(board, texts))
    assert terms["score"] == [0, 0, 0, 5, 7, 0, 0]
    assert terms["time"] == pytest.approx([0.1, 0.1, 0, 0.1, 0.1, 0, 0])
    assert (terms["over"], endings) == ([0] * 6 + [1], [None] * 6 + ["over"])


@pytest.mark.parametrize("restarts", [[], ["score"]])
def test_a_score_that_begins_again_can_end_a_game_whose_ending_was_never_seen(restarts):
    profile = profile_with(numbers=SCORE, fight={"restarts": restarts})
    endings = judged(profile, map(board, ["0", "0", "30", "30", "0", "30", "0", "0"]))[1]
    assert endings == [None] * 7 + ["restart" if restarts else None]


def test_a_menu_ends_a_fight_but_can_be_added_without_changing_the_spec():
    plain = profile_with()
    profile = profile_with(endings={"title": {"menu": True, "when": [shows("START")], "for_s": 0}})
    assert profile.spec(64, False, 4) == plain.spec(64, False, 4)
    assert judged(profile, map(board, ["1", "START"]))[1] == [None, "title"]


def test_a_missing_score_blinds_the_host_but_an_untaught_digit_does_not():
    assert judged(profile_with(numbers=SCORE), [board("")] * 12)[2].is_blind
    partly = {"score": taught(lessons=["0"])}
    assert not judged(profile_with(numbers=partly), [board("7")] * 12)[2].is_blind


def test_with_no_hud_a_change_is_an_event_and_a_still_screen_an_ending():
    profile = profile_with(
        events={"scored": {"when": [{"box": BOX, "moving": True}]}},
        endings={"stuck": {"when": [{"box": [0, 0, 1, 1], "moving": False}], "for_s": 0.2}},
    )
    terms, endings, _ = judged(profile, map(board, "AABCCDDDD"))
    assert terms["scored"] == [0, 0, 1, 0, 0, 1, 0, 0, 0]
    assert endings == [None] * 8 + ["stuck"]


def test_a_marked_picture_is_known_on_other_scenery_and_at_another_size():
    style = "shadowed on scenery"
    condition = Condition(**shows("GAME OVER"))
    assert condition.holds(Capture(cv2.resize(board("GAME OVER"), (1280, 720)), {}))
    condition = Condition(**shows("GAME OVER", style))
    for seed in range(1, 6):
        assert condition.holds(Capture(board("GAME OVER", style, seed), {}))
        assert not any(condition.holds(Capture(board(t, style, seed), {})) for t in ("", "YOU WIN"))


def test_thin_lines_on_black_are_not_a_black_capture():
    picture = np.zeros((480, 640, 4), np.uint8)
    assert is_black(picture)
    picture[100:110, 100:110] = 255
    assert not is_black(picture)


class Menus:
    """A game's screens, with hands on its keys."""

    def __init__(self, ways):
        self.screen, self.pressed, self._ways = "GAME OVER", [], ways

    def play(self, presses):
        ((press,),) = presses.values()
        keys, at = press.keys, press.at
        self.pressed += [(key, at) for key in keys]
        for key in keys:
            self.screen = self._ways.get((self.screen, key), self.screen)

    def let_go(self):
        pass

    def run_reset(self):
        endings = {
            "over": {"when": [shows("GAME OVER")], "reset": [{"keys": ["esc"]}]},
            "title": {
                "when": [shows("START")],
                "reset": [{"keys": ["mouse_left"], "at": [0.5, 1]}],
            },
        }
        fight = {"ready": [{"number": "score", "below": 1}], "ready_s": 1}
        profile = profile_with(numbers=SCORE, endings=endings, fight=fight)
        processor, steps = (
            FrameProcessor(profile, profile.spec(64, False, 1)),
            reset(profile, "over", self),
        )
        next(steps)
        with pytest.raises(StopIteration):
            while True:
                steps.send(processor.see(board(self.screen)))


def test_a_reset_follows_one_screen_to_the_next():
    game = Menus({("GAME OVER", "esc"): "START", ("START", "mouse_left"): "0"})
    game.run_reset()
    assert game.pressed == [("esc", None), ("mouse_left", (0.5, 1))]


def test_screens_that_lead_in_a_circle_give_up():
    game = Menus({("GAME OVER", "esc"): "START", ("START", "mouse_left"): "GAME OVER"})
    with pytest.raises(Stuck, match="failed 3 times"):
        game.run_reset()
    assert len(game.pressed) == 6


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"fight": {"ready": [{"number": "scor"}]}, "numbers": SCORE}, 'Did you mean "score"'),
        ({"fight": {"ready": [{"box": BOX, "picture": "abcd"}]}}, "not a picture"),
        ({"fight": {"ready": [{"bar": "hp", "above": 50}]}}, "fractions"),
        ({"fight": {"ready": [{"number": "score", "moving": True}]}}, "give bar or number"),
        ({"numbers": {"time": SCORE["score"]}}, "survival"),
        ({"numbers": SCORE, "events": {"score": {"when": [shows("A")]}}}, "already the name"),
    ],
)
def test_a_mistake_is_named(tables, message):
    with pytest.raises(MikiriError, match=message):
        profile_with(**tables)


@pytest.mark.parametrize(
    ("healths", "end"),
    [([0] * 50 + [0.5] * 100, None), ([0] * 30 + [None] * 60 + [1] * 100, "death")],
)
def test_in_sekiro_a_resurrection_goes_on_and_a_death_that_fades_out_is_no_victory(healths, end):
    profile, ending = profiles.load("sekiro"), None
    tracker = EpisodeTracker(profile)
    for health in (1, *healths):
        readings = dict.fromkeys(profile.bars) | {"player_hp": health, "boss_hp": health and 0.5}
        ending = ending or tracker.judge(Capture(None, readings), is_black=False)[1]
    assert (ending and ending.cause) == end


@pytest.mark.parametrize("name", ["sekiro", "elden-ring", "dark-souls-2"])
def test_a_boss_whose_bar_refills_has_not_healed(name):
    profile = profiles.load(name)
    tracker, full = EpisodeTracker(profile), dict.fromkeys(profile.bars, 1)
    turns = [tracker.judge(Capture(None, full | {"boss_hp": hp}), False) for hp in (0.02, 1, 1)]
    assert sum(terms for terms, _ in turns) @ list(
        profile.reward_weights.values()
    ) == pytest.approx(0.2)
