import json

import cv2
import pytest
from pygame import Surface

from mikiri_actors.arena.game import Game, Screen
from mikiri_actors.arena.painter import Painter
from tests.command import mikiri, refusal


def save(game, path):
    path.write_bytes(
        cv2.imencode(path.suffix, Painter(Surface((1280, 720))).picture(game)[..., :3])[1]
    )


def test_readings_are_printed_by_the_name_given_and_can_be_drawn(tmp_path):
    game = Game("boss", seed=0)
    save(game, tmp_path / "loading.png")
    while game.screen is not Screen.FIGHT or game.fight.bars["player_hp"] > 0.7:
        game.tick()
    save(game, tmp_path / "战斗.jpg")
    arguments = "arena", "./战斗.jpg", "loading.png", "--json", "--draw", "out"
    readings = json.loads(mikiri("hud", "read", *arguments, cwd=tmp_path))
    assert readings["./战斗.jpg"]["player_hp"] == pytest.approx(
        game.fight.bars["player_hp"], abs=0.03
    )
    assert set(readings["loading.png"].values()) == {None}
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "战斗-hud.png",
        "loading-hud.png",
    }


def test_a_name_that_the_outputs_code_page_lacks_is_escaped(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    save(Game("boss", seed=0), tmp_path / "战.png")
    assert r"\u6218.png" in mikiri("hud", "read", "arena", tmp_path / "战.png")


@pytest.mark.parametrize("side", [6000, 10_000, 60_000])
def test_an_image_is_refused_for_its_size_before_it_is_unpacked(tmp_path, side):
    (tmp_path / "huge.pgm").write_text(f"P5 {side} {side} 255 ")
    assert "larger than an 8K screen" in refusal("hud", "read", "arena", tmp_path / "huge.pgm")


def test_what_is_not_an_image_or_a_profile_gets_one_line(tmp_path):
    (tmp_path / "notes.png").write_text("not a picture")
    assert "notes.png is not an image" in refusal("hud", "read", "arena", tmp_path / "notes.png")
    assert "gone.png" in refusal("hud", "read", "arena", tmp_path / "gone.png")
    assert 'Did you mean "sekiro"?' in refusal("hud", "read", "sekero", tmp_path / "notes.png")
