"""Runs with neither Ray nor Redis, on Linux and on Windows under Wine."""

import json
import signal
import subprocess

import pytest

from tests.actors.screen.conftest import windows_python, x_server  # noqa: F401
from tests.cluster.ledger import assert_counted_once
from tests.command import contents, episodes, mikiri, refusal, saved_status, toy_file, wait_for_more
from tests.waiting import has_ended, wait_until


def test_each_process_can_be_killed_and_no_game_is_lost_or_counted_twice(tmp_path, launch):
    run, log = tmp_path / "run", tmp_path / "ended"
    env = {"id": "gym:tests.cluster.witness:Witness-v0", "count": 2, "options": {"log": str(log)}}
    command = "train", toy_file(tmp_path, env=env), "--local", "--run", run
    process = launch(*command)
    wait_for_more(run, "games", 20)
    workers = process.children()
    assert len(workers) == 2 and not (run / "redis").exists()
    for worker in workers:
        worker.kill()
    wait_until(lambda: saved_status(run)["restarts"] == 2)
    wait_for_more(run, "games", 20)
    assert "2 actors" in mikiri("scale", 2, run)
    assert "not a game that a host plays" in refusal("invite", "desk", run)

    workers = process.children()
    process.kill()
    wait_until(lambda: all(map(has_ended, workers)))
    process = launch(*command, "--serial")
    wait_for_more(run, "games", 20)
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0

    assert_counted_once(run, log)


def test_an_environments_error_reaches_the_user(tmp_path, launch):
    process = launch("train", toy_file(tmp_path, "Broken"), "--local", cwd=tmp_path)
    assert "the cartridge fell out" in process.communicate()[1] and process.returncode == 1


def test_what_a_local_run_cannot_have_is_refused(tmp_path):
    assert "neither --redis" in refusal("train", "pong", "--local", "--redis", "own", cwd=tmp_path)
    assert "Add --host" in refusal("train", "arena", "--local", cwd=tmp_path)


@pytest.mark.timeout(600)
def test_a_run_moves_from_linux_to_windows_and_back(windows_python, tmp_path, launch):  # noqa: F811
    run, file = tmp_path / "隻狼 run", toy_file(tmp_path, replay={"steps": 10**6})

    def on_windows(*arguments):
        command = [windows_python, "-m", "mikiri", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    mikiri("train", file, "--serial", "--run", run, "--steps", 600)
    first, in_redis = saved_status(run), contents(run / "redis")
    said = on_windows("train", file.name, "--run", run.name, "--steps", 1500)
    second = json.loads(on_windows("status", run.name, "--json"))
    assert "a local run cannot read" in said and contents(run / "redis") == in_redis
    assert second["replay_steps"] == second["env_steps"] - first["env_steps"] > 0
    assert second["updates"] > first["updates"] and second["state"] == "finished"

    mikiri("train", file, "--serial", "--run", run, "--steps", second["env_steps"] + 300)
    third = saved_status(run)
    assert third["replay_steps"] == third["env_steps"] and third["games"] == len(episodes(run))
