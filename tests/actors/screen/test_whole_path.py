"""The arena, a host and a run, through the commands that users type."""

import json
import os
import signal
import subprocess
import sys
import warnings

import av
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import mikiri as package
from mikiri import profiles
from tests.actors.screen.remote import xdotool
from tests.command import episodes, mikiri, refusal, saved_status
from tests.waiting import has_ended, wait_until

EAGER = "--set", "learner.warmup_steps=32", "--set", "learner.samples_per_step=16"


pytestmark = pytest.mark.usefixtures("home")


def truth_of(path):
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def keys_down(path):
    events = [event["event"] for event in truth_of(path)]
    return events.count("down") - events.count("up")


def host_of(run):
    return next(iter(saved_status(run).get("hosts", [])), {})


def test_one_command_runs_arena_host_and_learner_until_the_stop_key(display, tmp_path, launch):
    run, truth = tmp_path / "run", tmp_path / "truth"
    process = launch("arena", "--seed", 1, "--truth", truth, "--train", "--run", run, *EAGER)
    wait_until(lambda: saved_status(run).get("games"), limit_s=150)
    wait_until((run / "clips" / "best.mp4").exists)
    wait_until(lambda: saved_status(run)["updates"])  # The first fight may be too short for one.
    family = process.children(recursive=True)
    xdotool("key", "F8")
    out, errors = process.communicate()
    assert process.returncode == 0 and "stopped" in out, errors
    wait_until(lambda: all(map(has_ended, family)))

    result = next(event["result"] for event in truth_of(truth) if event["event"] == "fight_end")
    assert (episodes(run)[0]["actor"], episodes(run)[0]["end"]) == ("host-0", result)
    assert (run / "profile.toml").read_text() == profiles.text_of("arena")
    assert "playing (" in out and "boss_hp" in out and "% attack" in out and "Too early" in out
    with av.open(str(run / "clips" / "best.mp4")) as film:
        assert next(film.decode(video=0)).height == 270


def test_a_host_joins_by_invite_and_the_invite_outlives_a_resume(display, tmp_path, launch):
    run, truth = tmp_path / "run", tmp_path / "truth"
    command = "train", "arena", "--serial", "--run", run, *EAGER
    trainer = launch(*command)
    wait_until(lambda: saved_status(run).get("hardware"))
    stale = mikiri("invite", "desk", run).strip()
    invite = mikiri("invite", "desk", run).strip()
    assert saved_status(run)["wall_s"] < 1  # Waiting for a host uses no budget.
    launch("arena", "--size", "640x360", "--truth", truth)
    assert "does not accept this invite" in refusal("host", "arena", "--join", stale)
    assert "does not fit the run: its game" in refusal("host", "sekiro", "--join", invite)
    assert "needs calibrating" in refusal("host", "dark-souls-2", "--join", invite)
    assert not [event for event in truth_of(truth) if event["event"] == "down"]

    host = launch("host", "arena", "--join", invite)
    wait_until(lambda: keys_down(truth))
    os.killpg(host.pid, signal.SIGINT)
    assert host.wait() == 0
    wait_until(lambda: keys_down(truth) == 0)

    host = launch("host", "arena", "--join", invite)
    wait_until(lambda: saved_status(run)["env_steps"] >= 32)
    trainer.send_signal(signal.SIGINT)
    assert trainer.wait() == 0
    trainer = launch(*command, "--steps", saved_status(run)["env_steps"] + 100)
    out, errors = host.communicate()
    assert host.returncode == 0 and "spent its budget" in out, errors
    assert "0 chunks on disk" in out and trainer.wait() == 0
    wait_until(lambda: keys_down(truth) == 0)


def test_a_windows_host_plays_for_a_linux_run(display, windows_python, tmp_path, launch):
    run, truth = tmp_path / "run", tmp_path / "truth"
    launch("train", "arena", "--serial", "--run", run, *EAGER)
    wait_until(lambda: saved_status(run).get("hardware"))
    invite = mikiri("invite", "gaming-pc", run).strip()
    commands = [
        ["arena", "--size", "640x360", "--truth", f"Z:{truth}"],
        ["host", "arena", "--join", invite],
    ]
    with (tmp_path / "windows.log").open("w") as log:
        programs = [
            subprocess.Popen([windows_python, "-m", "mikiri", *command], stdout=log, stderr=log)
            for command in commands
        ]
    try:
        wait_until(lambda: host_of(run).get("weights") or programs[1].poll() is not None, 180)
        assert host_of(run), (tmp_path / "windows.log").read_text()
        first = host_of(run)["weights"]
        wait_until(lambda: saved_status(run)["updates"] and host_of(run).get("weights", 0) > first)
        controls = {event.get("control") for event in truth_of(truth)}
        assert controls >= {"attack", "guard", "dodge", "left", "right"}
        xdotool("key", "F8")
        assert programs[1].wait(60) == 0
        wait_until(lambda: keys_down(truth) == 0)
    finally:
        for program in programs:
            program.kill()


def test_the_game_is_a_gymnasium_environment(display, launch):
    launch("arena", "--size", "640x360")
    with package.game_env("arena") as env:
        check_env(env, skip_render_check=True, skip_close_check=True)
        score, over, interrupted = 0, False, True
        while not over:
            if interrupted:
                env.reset()
            _, reward, over, interrupted, info = env.step(0)
            score += reward
        with pytest.raises(ResetNeeded):
            env.step(1)
    assert info == {"end": "death"} and score < -5


def test_stable_baselines3_checks_the_environment_and_trains_on_it_unchanged(
    display, tmp_path, launch
):
    from stable_baselines3 import PPO
    from stable_baselines3.common import env_checker

    launch("arena", "--size", "640x360", "--truth", tmp_path / "truth")
    with package.game_env("arena") as env, warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        env_checker.check_env(env)
        env.reset()
        with pytest.raises(ValueError, match="not an action"):
            env.step(-1)
        model = PPO("MultiInputPolicy", env, n_steps=16, batch_size=16, n_epochs=1, device="cpu")
        before = model.policy.parameters_to_vector()
        model.learn(32)
    after = model.policy.parameters_to_vector()
    assert model.num_timesteps == 32 and np.isfinite(after).all() and (after != before).any()
    assert len({event.get("control") for event in truth_of(tmp_path / "truth")}) > 3


def test_a_host_needs_neither_ray_nor_an_emulator():
    code = "import sys, mikiri.cli.games.host, mikiri_actors.screen.host.host; print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ, text=True
    ).split()
    assert "torch" in modules and not {"ray", "ale_py", "av", "tensorboard"} & set(modules)
