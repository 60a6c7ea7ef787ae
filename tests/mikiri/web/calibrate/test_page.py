import difflib
import re
import subprocess
import sys

import cv2
import pytest
from playwright.sync_api import expect

from mikiri import profiles
from mikiri.web.calibrate.live_reward import LiveReward
from mikiri_actors.screen.desktop import window_titles
from mikiri_actors.screen.episode.reset import is_ready, shown_ending
from mikiri_actors.screen.frame_processor import FrameProcessor
from tests.actors.screen.scoreboard import BOX, board, with_hearts
from tests.browser import REBOUND, other_site
from tests.mikiri.web.calibrate.user import calibrating
from tests.waiting import wait_until

PLAYER_BAR, BOSS_BAR = (0.034, 0.915, 0.354, 0.95), (0.035, 0.06, 0.353, 0.095)
SHOW = """
import os, sys, pygame
os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"
pygame.display.set_caption("mikiri arena")
screen = pygame.display.set_mode((1280, 720))
while pygame.event.wait():
    screen.blit(pygame.image.load(sys.argv[1]), (0, 0))
    pygame.display.flip()
"""


def xdotool(*arguments):
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.strip()


def files(folder, pictures):
    for name, picture in pictures.items():
        (folder / name).write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    return [folder / name for name in pictures]


def capture_of(profile, picture):
    return FrameProcessor(profile, profile.spec(64, False, 1)).see(picture)


def test_a_new_profile_for_a_boss_fight_from_4k_screenshots_with_alpha(page, arena, tmp_path):
    clear = cv2.cvtColor(cv2.resize(arena["full"][0], (3840, 2160)), cv2.COLOR_BGR2BGRA)
    clear[..., 3] = 0
    shots = files(
        tmp_path, {"战斗.png": clear, "b.png": arena["hurt"][0], "c.png": arena["dead"][0]}
    )
    (tmp_path / "notes.png").write_text("no picture")
    with calibrating(page, cwd=tmp_path) as user:
        user.sees("#status", "Choose the game's window")
        page.locator("#files").set_input_files([*shots, tmp_path / "notes.png"])
        user.sees("#hint", "notes.png is not an image")
        user.type("Window", '<img src=x> "arena"')
        user.look_at(0)
        user.drag("Drag the view", (0.7, 0.9, 0.3, 0.1))
        user.drag("Bar", (0.4, 0.3, 0.6, 0.32))
        user.sees("#hint", "No bar was found")
        user.drag("Bar", PLAYER_BAR)
        user.press("My health")
        user.sees("#marks", "player_hp 100%")
        user.drag("Bar", BOSS_BAR)
        user.press("A foe's health")
        user.sees("#marks", "boss_hp 100%")
        page.locator("#rewards .name").first.fill("<b>me</b>")
        page.keyboard.press("Tab")
        user.sees("#marks", "<b>me</b> 100%")

        user.key("Key", "#actions", "ShiftLeft")
        user.key("Add a key", "#actions", "KeyA")
        user.press("Key", "#actions")
        page.locator("#hint").click(button="right")
        user.look_at(2)
        user.drag("Death", (0.3, 0.35, 0.7, 0.65))
        user.sees("#endings", "showing")
        user.key("+ Key", "#endings", "F8")
        user.sees("#status", "is the stop or the pause key")
        expect(page.locator("#save")).to_be_disabled()
        user.press("Undo")
        user.key("+ Key", "#endings", "Enter")
        user.save()

    profile = profiles.load_to_play(str(tmp_path / "my-game.toml"))
    assert profile.window == '<img src=x> "arena"'
    assert profile.view == pytest.approx((0.3, 0.1, 0.7, 0.9), abs=0.005)
    assert [each.keys for each in profile.actions.values()] == [
        (),
        ("shiftleft", "a"),
        ("mouse_right",),
    ]
    assert profile.rewards == {"<b>me</b>": -10, "boss_hp": 10, "death": -1}
    assert [step.keys for step in profile.endings["death"].reset] == [("enter",)]
    hurt, dead = (capture_of(profile, arena[name][0]) for name in ("hurt", "dead"))
    assert hurt.readings["<b>me</b>"] == pytest.approx(arena["hurt"][1], abs=0.03)
    assert is_ready(profile, hurt) and shown_ending(profile, dead) == "death"


def test_a_score_and_lives_are_taught_on_grey_screenshots(page, tmp_path):
    def grey(text, hearts=3):
        return cv2.cvtColor(with_hearts(board(text), hearts), cv2.COLOR_BGRA2GRAY)

    texts = "0", "120", "21", "3456", "789"
    shots = files(tmp_path, {f"{text}.png": grey(text) for text in texts})
    with calibrating(page, "game.toml", *shots, cwd=tmp_path) as user:
        user.type("Window", "Game*")
        user.look_at(0)
        user.drag("Number", BOX)
        user.answer("000")
        user.sees("#hint", "does not seem to hold 3")
        user.answer("0")
        user.press("My score, or kills")
        user.sees("#advice", "score is unknown whenever it shows 1, 2, 3")
        user.press("Teach", "#rewards")
        for text in "120", "3456", "789":  # It does not ask about 21.
            user.answer(text)
        user.sees("#hint", "can be read in every picture")
        user.drag("Icons", (0.65, 0.08, 0.99, 0.22))
        user.answer("3")
        user.press("My lives")
        user.sees("#marks", "lives 3")
        user.press("End at 0")
        user.type("Survival", "0.5")
        user.key("Key", "#actions", "Space")
        user.press("Still screen")
        user.press("+ Click")
        user.click_at(0.25, 0.75)
        user.sees("#endings", "at 25%, 75%")
        user.save()

    profile = profiles.load_to_play(str(tmp_path / "game.toml"))
    assert profile.rewards == {"score": 1, "lives": -1, "time": 0.5}
    assert profile.endings["no_lives"].when[0].below == 1
    assert profile.endings["still"].reset[0].at == pytest.approx((0.25, 0.75), abs=0.005)
    picture = cv2.cvtColor(grey("9052", hearts=1), cv2.COLOR_GRAY2BGRA)
    assert capture_of(profile, picture).numbers == {"score": 9052, "lives": 1}


def test_health_and_ammunition_mean_what_they_should_and_all_else_can_be_set(page, tmp_path):
    texts = "100", "2345", "6789", "40"
    shots = files(tmp_path, {f"{text}.png": board(text) for text in texts})
    with calibrating(page, "game.toml", *shots, cwd=tmp_path) as user:
        user.type("Window", "Game*")
        for meaning in "Ammunition, stamina or the like", "My health":
            user.look_at(0)
            user.drag("Number", BOX)
            user.answer("100")
            user.press(meaning)
        user.sees("#marks", "health 100")
        user.press("Teach", "#rewards")
        for _ in range(2):
            user.press("Skip this picture")
        user.answer("40")
        user.sees("#hint", "that was not skipped")

        user.press("New group")
        user.press("Mouse look", "#options")
        user.press("Right", "#options")
        user.type("Counts right", "75")
        user.key("Sequence", "#actions", "KeyQ")
        user.key("+ Step", "#actions", "KeyE")
        page.locator("#actions summary").last.click()
        user.type("costs", "0.5")
        user.press("+ only while")
        user.press("supply", "#options")
        user.key("New upkeep", "#upkeep", "Tab")
        user.press("health", "#options")
        user.key("f7", "#game", "F2")
        user.press("Crash")
        user.press("+ Command")
        user.press("It opens the game")
        user.type("Program", "my game")
        user.press("Edit as text")
        expect(page.locator("#toml")).to_have_value(re.compile("my game"))
        text = page.locator("#toml").input_value()
        page.locator("#toml").fill("ofset_s = 0.02\n" + text)
        user.press("Apply")
        user.sees("#toml-problem", "offset_s")
        page.locator("#toml").fill("offset_s = 0.02 # Mine.\n" + text)
        user.press("Apply")
        expect(page.locator("#editor")).to_be_hidden()
        user.save()

    profile = profiles.load_to_play(str(tmp_path / "game.toml"))
    turn, sequence = profile.groups["group"].values()
    assert turn.move == (75, 0) and [step.keys for step in sequence.steps] == [("q",), ("e",)]
    assert (sequence.cost, sequence.when[0].number) == (0.5, "supply")
    assert (profile.upkeep["lock_on"].keys, profile.pause_key) == (("tab",), "f2")
    assert profile.commands == [("my game",)] and "# Mine." in (tmp_path / "game.toml").read_text()
    live = LiveReward(profile)
    steps = [live.see(board(text)) for text in ("100", "100", "40", "40", "0", "0")]
    assert [step["paid"].get("health", 0) for step in steps] == [0, 0, 0, -0.6, 0, -0.4]
    assert steps[-1]["totals"] == {"health": -1} and not any(step["end"] for step in steps)


def test_a_shipped_profile_is_corrected_on_the_live_window(page, display, arena, tmp_path):
    shipped = profiles.SHIPPED["arena"].read_text()
    (tmp_path / "arena.toml").write_text("mine")
    command = [sys.executable, "-c", SHOW, *files(tmp_path, {"a.png": arena["full"][0]})]
    with subprocess.Popen(command) as game, calibrating(page, "arena", cwd=tmp_path) as user:
        try:
            wait_until(lambda: "mikiri arena" in window_titles() and xdotool("getactivewindow"))
            window = xdotool("getactivewindow")
            page.get_by_label("Window").focus()
            expect(page.locator("#titles option")).to_have_attribute("value", "mikiri arena")
            user.press("Live")
            user.sees("#marks", "boss_hp 100%")
            user.sees("#paid", "has paid nothing yet")
            user.drag("Drag the view", (0.25, 0.25, 0.75, 0.75))
            expect(page.locator("#live")).to_have_attribute("aria-pressed", "false")
            user.press("Remove all")

            user.press("Record a game")
            user.sees("#hint", "Click the game")
            while not page.locator("#strip button").count():
                for move in "windowactivate", "windowminimize":
                    xdotool(move, window)
                    page.wait_for_timeout(800)
            user.sees("#strip", "player_hp 100%")
            user.save()
        finally:
            game.kill()

    assert profiles.SHIPPED["arena"].read_text() == shipped
    assert (tmp_path / "arena.toml").read_text() == "mine"
    lines = difflib.ndiff(
        shipped.splitlines(), (tmp_path / "arena-2.toml").read_text().splitlines()
    )
    assert [line[:6] for line in lines if line[0] in "+-"] == ["- view", "+ view"]


def test_another_site_can_neither_read_nor_drive_the_page(page, browser, arena, tmp_path):
    shots = files(tmp_path, {"a.png": arena["full"][0]})
    with calibrating(page, "arena", *shots, cwd=tmp_path) as user, other_site(browser) as other:
        user.sees("#marks", "boss_hp 100%")
        draft = page.evaluate("fetch('/api/start').then(r => r.json())")["draft"]
        tried = other.evaluate(
            """async ([url, draft]) => {
                const body = JSON.stringify({draft}), method = "POST";
                const headers = {"Content-Type": "application/json"};
                const image = Object.assign(new Image(), {src: url + "shots/1"});
                const tries = [
                    fetch(url + "api/start"),
                    image.decode(),
                    fetch(url + "api/save", {method, body, headers}),
                    fetch(url + "api/save", {method, body, mode: "no-cors"}),
                ];
                return (await Promise.allSettled(tries)).map((each) => each.status);
            }""",
            [page.url, draft],
        )
        assert tried == ["rejected"] * 4
        assert other.goto(page.url.replace("127.0.0.1", REBOUND) + "api/start").status == 403
        assert not (tmp_path / "arena.toml").exists()
        user.save()
        assert (tmp_path / "arena.toml").exists()
