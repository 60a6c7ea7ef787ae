"""Recording. The person is a script, and presses real keys."""

import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from mikiri_actors.screen.actor import NoRun, ScreenActor
from mikiri_actors.screen.controller.human_input import HumanInput
from mikiri_core import recording
from mikiri_core.chunk import ChosenBy
from mikiri_core.recording import Recording, RecordingWriter
from tests.actors.screen.easel import DEATH, easel_profile, paint
from tests.actors.screen.remote import xdotool
from tests.actors.screen.test_whole_path import truth_of
from tests.command import ROOT, refusal
from tests.makers import SPEC, make_chunk
from tests.waiting import wait_until

WAIT, TAP, WALK = range(3)


@pytest.mark.parametrize("start_remote", ["x11"], indirect=True)
def test_keys_are_the_action_of_the_frame_before_them_and_nothing_is_pressed(stage, home):
    profile, chunks = easel_profile(rate=4), []
    spec, person = profile.spec(36, False, 1), HumanInput(profile)
    paint(stage)
    stage("scene.update(answers=True)")
    with closing(
        ScreenActor(profile, spec, None, NoRun(chunks.append), home, human=person)
    ) as actor:

        def until(condition):
            wait_until(lambda: actor.step() or condition())

        def shows_walking():
            return actor.env.capture.picture[60, 160, 0] == 255

        until(lambda: actor.env.steps.choices.last == [WAIT])
        xdotool("key", "--delay", 0, "j", "q")
        until(lambda: actor.env.steps.choices.last == [TAP])
        xdotool("keydown", "w")
        try:
            until(shows_walking)
        finally:
            xdotool("keyup", "w")
        until(lambda: not shows_walking())

        stage("open_other()")
        until(lambda: actor.env.doing == "the game does not have focus")
        steps, ticks = sum(map(len, chunks)), actor.env.clock.ticks
        xdotool("key", "j")
        until(lambda: actor.env.clock.ticks > ticks + 1)
        assert sum(map(len, chunks)) == steps
        stage("game.focus()")
        until(lambda: actor.env.steps.choices.last == [WAIT])
        paint(stage, DEATH, None, None)
        until(lambda: actor.env.doing == "waiting for you to start the next fight")
        ticks = actor.env.clock.ticks
        until(lambda: actor.env.clock.ticks > ticks + 1)

    assert [key for key in stage("log") if key[0] == "+"] == ["+j", "+q", "+w", "+j elsewhere"]
    actions = np.concatenate([chunk.actions[:, 0] for chunk in chunks]).tolist()
    assert actions.count(TAP) == 1 and (person.presses, person.unfitted) == (3, {"q": 1})
    first = actions.index(WALK)
    frames = np.concatenate([chunk.images[0][:-1] for chunk in chunks])
    assert (frames[: first + 1] == frames[0]).all() and frames[first + 1 :].max() == 255
    for chunk in chunks:
        assert (chunk.readings[1:, -3:] == np.eye(3)[chunk.actions[:, 0]]).all()
        assert (chunk.chosen_by == ChosenBy.PERSON).all()
    assert chunks[-1].episode.cause == "death"


def test_the_command_records_the_scripted_player_and_a_kill_keeps_the_file(
    display, home, tmp_path, launch
):
    path, truth = tmp_path / "Übung" / "boss.mikiri", tmp_path / "truth"
    recorder = launch("record", "arena", "--out", path, "--set", "env.size=40")
    wait_until(recorder.children)  # Its watchdog, which is the last thing that it starts.
    launch("arena", "--size", "640x360", "--seed", 1, "--truth", truth)

    def actions():
        return {
            int(action) for chunk in Recording.read(path).chunks() for action in chunk.actions.flat
        }

    with subprocess.Popen([sys.executable, "-m", "benchmarks.scripted_player"], cwd=ROOT) as player:
        try:
            wait_until(lambda: len(actions()) >= 3)
        finally:
            player.terminate()
    recorder.kill()
    recorder.wait()

    spec = Recording.read(path).spec
    assert spec.images[0].shape == (40, 40, 1) and spec.game == "game:arena"
    pressed = {event.get("control") for event in truth_of(truth)}
    assert {spec.choice_names[action].split()[0] for action in actions()} <= {"wait", *pressed}
    before = path.read_bytes()
    assert "never replaced" in refusal("record", "arena", "--out", path)
    assert path.read_bytes() == before


def test_a_writer_stops_before_it_is_too_large_to_read_and_an_empty_one_leaves_no_file(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(recording, "MAX_FILE_BYTES", 100_000)
    with closing(RecordingWriter(tmp_path / "full", SPEC)) as writer:
        for steps in (32, 32, 32, 1):
            writer.add(make_chunk(steps))
    assert writer.is_full and writer.path.stat().st_size <= 100_000
    assert [len(chunk) for chunk in Recording.read(writer.path).chunks()] == [32, 32]
    RecordingWriter(tmp_path / "empty", SPEC).close()
    assert not (tmp_path / "empty").exists()
