"""Each of the doctor's checks, passing and failing."""

import json
import sys
import time

import numpy as np
import pytest

from mikiri.cli.doctor import machine, window
from mikiri.cli.doctor.response import chance_of_no_response
from mikiri.cli.doctor.trial import SIGNIFICANT, Trial
from mikiri.cli.doctor.window import check_window
from mikiri_actors.screen.frame_processor import FrameProcessor
from mikiri_cluster.redis_server import free_port
from mikiri_core.gpu_check import CURE, find_gpu
from mikiri_replay import invites
from tests.actors.screen.easel import DEATH, easel_file, easel_profile, paint
from tests.actors.screen.remote import TITLE, wait_for
from tests.actors.screen.test_host import RATE, Run
from tests.actors.screen.test_play import command, on_x11
from tests.command import start, toy_file
from tests.makers import make_chunk, make_config
from tests.waiting import wait_until

pytestmark = pytest.mark.usefixtures("home")
on_windows = pytest.mark.parametrize("start_remote", ["windows"], indirect=True)

NO_LEARNER = "--skip", "redis", "--skip", "ray", "--skip", "gpu"


def by_check(findings):
    return {finding.check: finding for finding in findings}


def trial(home, seconds, presses=True, **changes):
    profile = easel_profile(**changes)
    spec = profile.spec(36, False, 1)
    return by_check(Trial(profile, home, presses).run(spec, make_config(), seconds))


def fake_program(folder, monkeypatch, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")


def test_a_machine_that_can_train_passes():
    doctor = start("doctor", "--json", "--skip", "gpu")
    report = json.loads(doctor.communicate()[0])
    results = {each["check"]: each["result"] for each in report["checks"]}
    assert results == {"redis": "ok", "ray": "ok", "gpu": "skipped"}, report
    assert report["ok"] and doctor.returncode == 0


def test_a_broken_ray_and_a_redis_that_is_not_there_fail_with_their_cures(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    url = f"redis://:secret@127.0.0.1:{free_port()}"
    assert command("doctor", "--redis", url, "--skip", "gpu") == 1
    out = capsys.readouterr().out
    assert "failed   redis: Cannot use Redis" in out and "secret" not in out
    assert "failed   ray: ModuleNotFoundError" in out and "--serial" in out


def test_a_redis_that_does_not_start_fails(tmp_path, monkeypatch):
    script = '[ "$1" = --version ] && echo v=7.0 || { cat >/dev/null; echo out of memory; }'
    fake_program(tmp_path, monkeypatch, "redis-server", script)
    found = machine.check_redis(None)
    assert found.result == "failed" and "out of memory" in found.detail


@pytest.mark.parametrize(
    ("script", "result"),
    [("echo 'GPU 0: Card (UUID: 1)'", "failed"), ("echo Card; exit 9", "warning")],
)
def test_a_card_that_pytorch_cannot_use_is_found(tmp_path, monkeypatch, script, result):
    monkeypatch.setattr(machine, "find_gpu", find_gpu.__wrapped__)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert machine.check_gpu().result == "ok"
    fake_program(tmp_path, monkeypatch, "nvidia-smi", script)
    found = machine.check_gpu()
    assert found.result == result and "Card" in found.detail and "UUID" not in found.detail


def test_train_says_once_that_it_cannot_use_a_card_and_gives_the_cure(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    fake_program(tmp_path, monkeypatch, "nvidia-smi", "echo 'GPU 0: Card (UUID: 1)'")
    train = start("train", toy_file(tmp_path), "--serial", "--steps", 500, "--run", tmp_path / "r")
    errors = train.communicate()[1]
    assert (
        train.returncode == 0 and errors.count("cannot use GPU 0: Card") == errors.count(CURE) == 1
    )


def test_the_link_fails_for_another_profile_an_old_invite_and_a_run_that_is_down(own_redis, home):
    run, fitting = Run(own_redis, home, None), easel_profile(rate=RATE)
    assert machine.check_link(run.invite, fitting).result == "ok"
    failures = {"its tick_s": machine.check_link(run.invite, easel_profile())}
    failures["not a whole invite"] = machine.check_link(run.invite[:40], fitting)
    invites.revoke(run.store, "desk")
    failures["does not accept"] = machine.check_link(run.invite, fitting)
    run.kill_redis()
    failures["Cannot use Redis"] = machine.check_link(run.invite, fitting)
    for cause, found in failures.items():
        assert found.result == "failed" and cause in found.detail and found.cure


@on_x11
def test_a_sound_game_passes_through_the_command(stage, tmp_path, capsys):
    paint(stage, player=0.5)
    stage("scene.update(answers=True, lively=True)")
    status = command("doctor", easel_file(tmp_path, rate=20), "--seconds", 4, "--json", *NO_LEARNER)
    report = json.loads(capsys.readouterr().out)
    results = {each["check"]: each["result"] for each in report["checks"]}
    assert status == (results.pop("tick") == "failed")  # A busy machine may miss ticks.
    passed = {check for check, result in results.items() if result == "ok"}
    assert passed == {"window", "capture", "bar player", "bar boss", "keys"}, report


@on_x11
def test_a_wrong_title_a_lost_focus_a_black_capture_and_no_display_fail(stage, monkeypatch):
    monkeypatch.setattr(window, "LONGEST_FADE_S", 0)
    (missing,) = check_window("Große Übung", 0)
    assert missing.result == "failed" and TITLE in missing.cure
    paint(stage, "#000000", None, None)
    wait_until(lambda: by_check(check_window(TITLE, 20))["capture"].result == "failed")
    stage("open_other()")
    wait_for(stage, "other.focused", True)
    (unfocused,) = check_window(TITLE, 0)
    assert unfocused.result == "failed" and "focus" in unfocused.detail
    monkeypatch.setenv("DISPLAY", "")
    assert [each.result for each in check_window(TITLE, 0)] == ["failed"]


@on_x11
def test_keys_that_a_lively_game_ignores_fail_and_a_hidden_bar_is_a_warning(stage, home):
    paint(stage, boss=None)
    stage("scene.update(lively=True)")
    # One trial in a hundred passes by chance.
    trials = (trial(home, 2, rate=20) for _ in range(3))
    found = next(found for found in trials if found["keys"].result != "ok")
    assert found["keys"].result == "failed" and "+w" in stage("log")
    assert (found["bar player"].result, found["bar boss"].result) == ("ok", "warning")


@on_x11
def test_a_bar_that_a_fight_needs_and_a_tick_that_cannot_be_held_fail(stage, home, monkeypatch):
    see = FrameProcessor.see
    monkeypatch.setattr(
        FrameProcessor, "see", lambda *arguments: time.sleep(0.12) or see(*arguments)
    )
    paint(stage, player=None)
    found = trial(home, 1, rate=20)
    assert [found[check].result for check in ("bar player", "keys", "tick")] == ["failed"] * 3
    assert "waiting for a fight" in found["keys"].detail and (home / "doctor.png").exists()


@on_x11
def test_a_reset_that_does_not_work_fails(stage, home):
    paint(stage, DEATH, None, None)
    steps = [{"keys": ["e"], "wait_s": 0}]
    found = trial(
        home, 30, endings={"death": {"reset": steps}}, fight={"ready_s": 0, "reset_tries": 1}
    )
    assert found["reset"].result == "failed"


def test_a_faint_late_answer_is_found_in_noise_and_noise_alone_is_no_answer():
    def chance(seed, answers):
        chunks = [make_chunk(seed=10 * seed + number) for number in range(5)]
        for chunk in chunks if answers else ():
            pressed = np.flatnonzero(chunk.actions[:-1])
            chunk.images[0][pressed + 4, 10:16, 10:16] = 255
        return chance_of_no_response(chunks)[0]

    assert chance(0, answers=True) < SIGNIFICANT < chance(0, answers=False)


def test_a_paddle_is_seen_to_answer_wherever_it_is():
    chunks = [make_chunk(seed=seed) for seed in range(2)]
    for chunk, start_at in zip(chunks, (0, 15), strict=True):
        chunk.images[0][:] = 0
        for frame, left in zip(
            chunk.images[0][3:], start_at + np.cumsum(chunk.actions), strict=True
        ):
            frame[30:33, left % 31 : left % 31 + 5] = 255
    assert chance_of_no_response(chunks)[0] < SIGNIFICANT


@on_windows
def test_windows_is_asked_about_scaling_rights_and_the_input_method(stage, start_remote, tmp_path):
    doctor = start_remote("puppet_doctor.py")
    assert doctor("results()") == dict.fromkeys(
        ["window", "capture", "dpi", "elevation", "ime", "hdr"], "ok"
    )

    assert doctor("with_scaling()")["dpi"] == "failed"
    assert doctor("with_an_input_method(is_native=False)")["ime"] == "ok"
    assert doctor("with_an_input_method(is_native=True)")["ime"] == "warning"
    assert doctor(f"without_rights('Z:{tmp_path}/report')")["elevation"] == "failed"
