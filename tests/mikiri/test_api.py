"""The Python API, with `--from`, `--demos` and `export`, on serial runs in this process."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
import safetensors.numpy

import mikiri
from mikiri.agent import trained_policy
from mikiri.exporting import _shareable_settings
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.recording import recording
from mikiri_core.tensors import pack, prefixed
from tests import command
from tests.makers import SMALL, cue_demo, make_config, toy_id

FP32 = {"cluster.precision": "fp32"}


def train(run, toy="Cue", settings=(), **options):
    settings = SMALL | FP32 | {"learner.samples_per_step": 2} | dict(settings)
    return mikiri.train(toy_id(toy), run=run, settings=settings, serial=True, **options)


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    return train(tmp_path_factory.mktemp("训练") / "cue", steps=4000, settings={"learner.gamma": 0})


def weights(run):
    return trained_policy(RunFolder(run.path)).network.arrays()


def test_a_loaded_agent_plays_the_users_own_environment(learned):
    assert learned.status.state == "finished" and mikiri.evaluate(learned, 5)["mean"] > 9
    agent, env = mikiri.load(learned), gymnasium.make("tests.toys:Cue-v0")
    score = 0
    for seed in range(5):  # The agent draws its actions, so one game may hold a rare miss.
        observation = env.reset(seed=seed)[0]
        agent.reset()
        for _ in range(10):
            observation, reward, *_ = env.step(agent(observation))
            score += reward
    assert score / 5 > 9
    with pytest.raises(mikiri.MikiriError, match=re.escape("frames of shape (1, 4, 36, 36, 1)")):
        agent.preferences(np.zeros((1, 4, 36, 36), np.uint8))


def test_the_best_checkpoint_is_loaded_on_request(learned, tmp_path):
    folder = RunFolder(shutil.copytree(learned.path, tmp_path / "copy"))
    zeros = {name: 0 * array for name, array in weights(learned).items()}
    folder.save_best(
        pack(prefixed("network", zeros) | {"spec": folder.manifest().spec.fingerprint})
    )
    frames = np.zeros((1, 4, 36, 36, 1), np.uint8)
    assert mikiri.load(folder.path).preferences(frames).any()
    assert not mikiri.load(folder.path, best=True).preferences(frames).any()


def test_an_ale_agent_and_its_environment_see_the_presets_view(tmp_path):
    small = {"env.count": 1, "network.channels": [4, 4, 4], "network.hidden": 8}
    run = mikiri.train(
        "breakout-classic", run=tmp_path / "run", steps=1, serial=True, settings=small
    )
    agent = mikiri.load(run)
    env = agent.make_env()
    observation, over, steps = env.reset(seed=0)[0], False, 0
    assert agent.actions == ("left", "noop", "right") and set(np.unique(observation)) == {0, 255}
    while not over:  # The agent has no FIRE, so the game ends only if each ball is served for it.
        observation, _, over, _, _ = env.step(agent(observation))
        assert (steps := steps + 1) < 2000


def test_a_run_starts_from_anothers_weights_and_explores_little(learned, tmp_path):
    options = {"serial": True, "steps": 100, "start_from": learned}
    run = mikiri.train(toy_id("Cue"), run=tmp_path / "next", **options)
    assert (run.status.updates, run.status.epsilon) == (0, pytest.approx(0.02))
    np.testing.assert_equal(weights(run), weights(learned))

    other = mikiri.train(toy_id("Counter"), run=tmp_path / "other", **options)
    same = {
        name for name, old in weights(learned).items() if np.array_equal(old, weights(other)[name])
    }
    assert weights(learned).keys() - same == {"main.heads.q.weight", "main.heads.q.bias"}
    np.testing.assert_equal(*(weights(r)["main.heads.q.weight"][:3] for r in (other, learned)))

    with pytest.raises(mikiri.MikiriError, match=r"its stack is 4, not 2"):
        mikiri.train(toy_id("Cue"), run=tmp_path / "no", settings={"env.stack": 2}, **options)
    assert not (tmp_path / "no").exists()


def test_demos_are_imitated_kept_with_the_run_and_checked_against_it(tmp_path):
    demo, path = cue_demo(make_config()), tmp_path / "我的.mikiri"
    path.write_bytes(recording(demo.spec, demo.encoded))
    toy = command.toy_file(tmp_path, learner={"imitation_passes": 10})
    command.mikiri("train", toy, "--serial", "--steps", 100, "--demos", path, path, cwd=tmp_path)
    run = tmp_path / "runs" / "toy"
    assert np.mean([float(row["score"]) for row in command.episodes(run)]) > 9
    assert [kept.encoded for kept in RunFolder(run).learner_init().demos] == [demo.encoded]
    with pytest.raises(mikiri.MikiriError, match=r"我的\.mikiri does not fit the run: its game"):
        train(tmp_path / "other", "Counter", demos=[path], steps=1)


@pytest.mark.parametrize(
    ("toy", "settings"),
    [
        ("Cue", {}),
        ("Cue", {"network.encoder": "residual", "network.channels": [8, 8, 24, 16]}),
        (
            "Counter",
            {
                "learner.algo": "ac",
                "network.encoder": "impala",
                "network.channels": [8, 8, 8],
                "network.separate_critic": True,
            },
        ),
    ],
)
def test_the_exported_onnx_picks_the_checkpoints_actions(learned, tmp_path, toy, settings):
    run = train(tmp_path / "run", toy, settings, steps=300) if settings else learned
    out = mikiri.export(run, tmp_path / "导出")
    about, rng = json.loads((out / "agent.json").read_text()), np.random.default_rng(0)
    inputs = {
        name: rng.integers(256, size=(200, *each["shape"][1:])).astype(each["type"])
        for name, each in about["inputs"].items()
    }
    state = 0 * inputs.pop("state")
    session = onnxruntime.InferenceSession(out / "agent.onnx")
    actions, preferences, _ = session.run(None, inputs | {"state": state})
    ours = mikiri.load(run).preferences(**inputs)
    np.testing.assert_allclose(preferences, ours, atol=1e-4, rtol=1e-4)
    assert actions.tolist() == ours.argmax(1).tolist() and np.ptp(ours, axis=0).min() > 1e-3
    np.testing.assert_equal(safetensors.numpy.load_file(out / "agent.safetensors"), weights(run))
    assert b"site-packages" not in (out / "agent.onnx").read_bytes()


def test_an_exported_memory_plays_as_the_agent_does(tmp_path):
    settings = {
        "network.memory": True,
        "network.temperature": 0.05,
        "network.inertia": True,
        "explore.evaluation": 0,
    }
    run = train(tmp_path / "run", "Cue", settings, steps=600)
    session = onnxruntime.InferenceSession(mikiri.export(run) / "agent.onnx")
    agent, env = mikiri.load(run), gymnasium.make("tests.toys:Cue-v0")
    stack = [env.reset(seed=0)[0]] * 4
    past = {"previous_action": np.zeros((1, 1), np.int64), "state": np.zeros((1, 16), np.float32)}
    for _ in range(10):
        action, _, state = session.run(None, past | {"frames": np.array([stack])[..., None]})
        assert action.tolist() == [agent(stack[-1])]
        np.testing.assert_allclose(state, agent._policy._state, atol=1e-4)
        stack, past = (
            [*stack[1:], env.step(action[0])[0]],
            {"previous_action": action[None], "state": state},
        )


@pytest.mark.long
def test_one_process_trains_on_ray_twice(tmp_path):
    call = f"mikiri.train({str(command.toy_file(tmp_path))!r}, steps=1000, seed=seed).status.state"
    script = f"import mikiri; print(*[{call} for seed in (1, 2)])"
    options = {"cwd": tmp_path, "env": command.environment(), "text": True}
    assert (
        subprocess.check_output([sys.executable, "-c", script], **options) == "finished finished\n"
    )


def test_an_export_is_scored_loaded_and_started_from_and_holds_no_secret(learned, tmp_path):
    folder = RunFolder(Path(shutil.copytree(learned.path, tmp_path / "run")))
    out = mikiri.export(folder.path, tmp_path / "shared")
    assert mikiri.evaluate(out, 3) == mikiri.evaluate(learned, 3)
    child = train(
        tmp_path / "child", "Twin", {"learner.warmup_steps": 9999}, steps=50, start_from=out
    )
    np.testing.assert_equal(weights(child), weights(learned))
    assert mikiri.evaluate(folder.path, 20, random=True)["scores"] == folder.random_play().scores
    assert 2 < np.mean(folder.random_play().scores) < 5

    options = {"api_key": "hunter2", "server": {"url": "http://me:hunter2@host"}, "level": "a"}
    env = folder.config().env.model_copy(update={"options": options})
    settings = _shareable_settings(folder.config().model_copy(update={"env": env}))
    assert settings["env"]["options"] == {"level": "a"} and "cluster" not in settings
