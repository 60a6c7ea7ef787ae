"""`mikiri play`, and a dry run with no run, in real windows."""

import json
import re
import sys
import time
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest

from mikiri.cli import main
from mikiri.cli.games.common import as_train_would
from mikiri_actors.envs.emulators import spec_of
from mikiri_actors.screen.actor import ScreenActor
from mikiri_actors.screen.desktop import open_desktop
from mikiri_actors.screen.safety import commands
from mikiri_actors.viewer import Viewer
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.status import Progress, Status
from mikiri_core.config.run import Config
from mikiri_core.errors import Stopped
from mikiri_learner.algorithms import new_manifest
from mikiri_learner.trainer import Trainer
from tests.actors.screen.easel import DEATH, FLOOR, easel_file, easel_profile, paint
from tests.actors.screen.remote import wait_for, xdotool
from tests.waiting import wait_until

pytestmark = pytest.mark.usefixtures("home")
on_x11 = pytest.mark.parametrize("start_remote", ["x11"], indirect=True)


def command(*arguments):
    """The exit status or the error. In this process, since a new one takes seconds to import."""
    with pytest.raises(SystemExit) as ended:
        main([str(each) for each in arguments])
    return ended.value.code


def saved_run(path, config, spec):
    folder, manifest = (
        RunFolder(path),
        new_manifest(config, spec, "a"),
    )
    path.mkdir()
    folder.save_settings(config, manifest)
    folder.save_progress(Progress(status=Status(run_id="a", game=config.env.id)))
    folder.save_checkpoint(Trainer(config, manifest).checkpoint(), 1)
    return path


def after_each_step(monkeypatch, do):
    step = ScreenActor.step
    monkeypatch.setattr(ScreenActor, "step", lambda actor: (step(actor), do(actor.env)))


@pytest.mark.parametrize("game", ["breakout", "gym:CartPole-v1"])
def test_an_emulator_is_played_no_faster_than_life_until_the_last_game(
    display, tmp_path, capsys, game
):
    config = Config.model_validate({"env": {"id": game, "max_steps": 6}})
    spec = spec_of(config.env)
    run, began = saved_run(tmp_path / "run", config, spec), time.monotonic()
    assert command("play", run, "--games", 2) == 0
    out = capsys.readouterr().out
    steps = [int(n) for n in re.findall(r"game \d: score \d+ in (\d+) steps \(timeout\)", out)]
    assert len(steps) == 2 and "over 2 whole games" in out
    assert time.monotonic() - began >= (sum(steps) - 1) * spec.tick_s


def test_the_window_shows_the_picture_upright_and_escape_closes_it(display):
    picture = np.zeros((100, 200, 3), np.uint8)
    picture[:50, :100] = 255, 0, 0
    with closing(Viewer("viewer", 0.02)) as viewer, closing(open_desktop("viewer")) as desktop:

        def is_shown():
            viewer.show(picture)
            seen = desktop.grab() if desktop.has_focus() else None
            return seen is not None and np.array_equal(seen[::4, ::4, 2::-1], picture)

        wait_until(is_shown)
        xdotool("key", "Escape")
        with pytest.raises(Stopped):
            wait_until(lambda: viewer.show(picture))


def test_with_no_screen_it_says_so(tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "offscreen")
    config = Config.model_validate({"env": {"id": "gym:CartPole-v1"}})
    assert "no screen" in command("play", saved_run(tmp_path / "run", config, spec_of(config.env)))


@on_x11
def test_a_real_game_is_played_with_its_own_profile_and_left_with_no_key_down(
    stage, tmp_path, capsys, monkeypatch
):
    always_down = {"actions": {"wait": {"keys": ["w"]}, "tap": {"keys": ["w", "j"]}}}
    profile = easel_file(tmp_path, **always_down)
    run = saved_run(tmp_path / "run", *as_train_would(str(profile), easel_profile(**always_down)))
    assert "Give --profile" in command("play", run)
    assert "does not fit the run" in command("play", run, "--profile", "arena")

    paint(stage)
    after_each_step(monkeypatch, lambda game: game.keys_held and paint(stage, DEATH, None, None))
    assert command("play", run, "--profile", profile, "--games", 1) == 0
    assert re.search(r"game 1: score -5 in \d+ steps \(death\)", capsys.readouterr().out)
    wait_for(stage, "'-w' in log, sum(1 if each[0] == '+' else -1 for each in log)", [True, 0])
    assert "+return" not in stage("log")


@on_x11
def test_a_real_game_is_scored_filmed_and_shared_without_its_commands(
    stage, tmp_path, capsys, monkeypatch
):
    secret = {"crash": {"reset": [{"start": [sys.executable, "hunter2"]}, {"keys": ["e"]}]}}
    changes = {"endings": secret | {"death": {"reset": [{"keys": ["enter"]}]}}}
    profile = easel_file(tmp_path, **changes, train={"cluster": {"listen": "10.1.2.3"}})
    run = saved_run(tmp_path / "run", *as_train_would(str(profile), easel_profile(**changes)))
    RunFolder(run).save_profile(profile.read_text())
    assert "mikiri approve" in command("eval", run)
    commands.approve([sys.executable, "hunter2"])

    def lose_half_and_die(game):
        if not game._tracker:
            paint(stage)
        elif (ticks := game._tracker._ticks) > 2:
            paint(stage, *((DEATH, None, None) if ticks > 6 else (FLOOR, 1, 0.5)))

    after_each_step(monkeypatch, lose_half_and_die)
    paint(stage)
    assert command("eval", run, "--random", "--episodes", 2, "--json", "--video", "a.mp4") == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["terms"] == pytest.approx({"player": 0, "boss": 0.5, "death": -5}, abs=0.02)
    assert RunFolder(run).random_play().scores == scores["scores"] and len(scores["ends"]) == 2
    with av.open("a.mp4") as film:
        assert len(list(film.decode(video=0))) == scores["lengths"][0] + 1

    assert command("export", run, "--to", "shared") == 0
    shared = b"".join(path.read_bytes() for path in Path("shared").iterdir())
    assert not [each for each in (b"hunter2", b"10.1.2.3", bytes(tmp_path)) if each in shared]
    capsys.readouterr()
    assert command("play", "shared", "--games", 1, "--json", "--video", "b.webm") == 0
    assert json.loads(capsys.readouterr().out)["ends"] == ["death"] and Path("b.webm").exists()
    assert "holds one agent" in command("play", "shared", "--best")


@on_x11
def test_a_dry_run_needs_no_run_and_says_why_it_pauses(stage, tmp_path, home, capsys, monkeypatch):
    paint(stage, player=0.5)
    after_each_step(monkeypatch, lambda game: game.stalled and xdotool("key", "F8"))
    assert command("host", easel_file(tmp_path, fight={"frozen_s": 0.5}), "--dry-run") == 0
    out = capsys.readouterr().out
    assert "paused: the picture is frozen" in out and "player 0.5" in out
    assert stage("log") == [] and (home / "paused.png").exists()
