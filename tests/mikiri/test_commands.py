"""The commands, on serial runs."""

import json
import shutil
import signal

import av
import pytest

from mikiri_cluster.redis_server import free_port
from mikiri_cluster.run_folder.folder import live_folders
from tests.command import (
    contents,
    episodes,
    mikiri,
    refusal,
    saved_status,
    toy_file,
    wait_for_more,
)

BREAKOUT = "train", "breakout", "--serial", "--steps", 2500, "--actors", 2
SMALL = (
    "--set",
    "env.count=4",
    "--set",
    "learner.warmup_steps=500",
    "--set",
    "env.max_steps=300",
    "--set",
    "explore.start=1",
)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("训练 runs")
    mikiri(*BREAKOUT, *SMALL, cwd=home)
    return home / "runs" / "breakout"


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def outcome(run):
    rows = [{**row, "wall_s": None} for row in episodes(run)]
    return rows, max((run / "checkpoints").iterdir()).read_bytes()


def test_a_serial_run_repeats_exactly_and_another_seed_differs(finished, tmp_path):
    for seed in (1, 2):
        mikiri(*BREAKOUT, *SMALL, "--seed", seed, cwd=tmp_path)
    assert saved_status(finished)["updates"] >= 4
    assert outcome(tmp_path / "runs" / "breakout-seed1") == outcome(finished)
    assert outcome(tmp_path / "runs" / "breakout-seed2")[0] != outcome(finished)[0]


def test_the_same_command_leaves_a_finished_run_and_a_larger_budget_extends_it(copy):
    before, files, rows = saved_status(copy), contents(copy), episodes(copy)
    assert "finished" in mikiri(*BREAKOUT, "--run", copy)
    assert contents(copy) == files

    mikiri("train", "breakout", "--serial", "--steps", 4500, "--run", copy)
    after = saved_status(copy)
    assert 4500 <= after["env_steps"] == after["replay_steps"] < 5000
    assert after["updates"] > before["updates"] and after["epsilon"] < before["epsilon"]
    assert episodes(copy)[: len(rows)] == rows and len(episodes(copy)) == after["games"] > len(rows)
    assert "count = 4" in (copy / "config.toml").read_text()


def test_status_reads_a_finished_run(finished, monkeypatch):
    status = json.loads(mikiri("status", finished, "--json"))
    assert (status["state"], status["actors"]) == ("finished", 0)
    assert status["env_steps"] == status["replay_steps"] >= 2500
    monkeypatch.setenv("MIKIRI_RUN", str(finished))
    assert f"{status['env_steps']:,}" in mikiri("status")


@pytest.mark.parametrize(("suffix", "codec"), [(".mp4", "h264"), (".webm", "vp9")])
def test_eval_scores_whole_games_and_films_the_first(finished, tmp_path, suffix, codec):
    video = tmp_path / "clips" / f"a:game{suffix}"
    out = mikiri("eval", finished, "--episodes", 3, "--sticky", "--json", "--video", video)
    result = json.loads(out)
    assert result["mean"] == pytest.approx(sum(result["scores"]) / 3)
    assert result["median"] == sorted(result["scores"])[1]
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        assert (stream.codec.name, stream.pix_fmt, stream.average_rate) == (codec, "yuv420p", 15)
        assert len(list(container.decode(stream))) == result["lengths"][0]


def test_a_run_on_the_users_redis_is_found_and_saves_on_sigterm(tmp_path, own_redis, launch):
    run = tmp_path / "run"
    process = launch(
        "train", toy_file(tmp_path), "--serial", "--run", run, "--redis", own_redis.url
    )
    wait_for_more(run, "updates")
    by_url = json.loads(mikiri("status", own_redis.url, "--json"))
    assert (by_url["state"], by_url["run_id"]) == ("training", saved_status(run)["run_id"])
    assert run in [folder.path for folder in live_folders()]

    process.send_signal(signal.SIGTERM)
    out, _ = process.communicate()
    assert process.returncode == 0 and list((run / "checkpoints").iterdir())
    assert json.loads(mikiri("status", own_redis.url, "--json"))["state"] == "stopped"
    password = own_redis.url.split(":")[2].partition("@")[0]
    assert password not in out and not any(password.encode() in d for d in contents(run).values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["breakout", "--set", "learner.gama=0.9"], 'Did you mean "learner.gamma"?'),
        (["brekout"], 'Unknown game "brekout". Did you mean "breakout"?'),
        (["missing.toml"], "missing.toml: No such file"),
        (["breakout", "--minutes", "-1"], "budget.minutes"),
        (["breakout", "--set", "learner.reward_weights.scor=2"], 'Did you mean "score"?'),
        (["breakout", "--redis", "redis://:hunter2@127.0.0.1:{port}"], "Cannot use Redis at 127"),
        (["breakout", "--ray", "127.0.0.1:{port}"], "Cannot reach Ray at 127"),
    ],
)
def test_a_bad_request_gets_one_line_and_writes_nothing(tmp_path, arguments, message):
    line = refusal("train", *(each.format(port=free_port()) for each in arguments), cwd=tmp_path)
    assert message in line and "hunter2" not in line
    assert not list(tmp_path.iterdir())


def test_a_damaged_checkpoint_gets_one_line_and_nothing_is_overwritten(copy):
    path = max((copy / "checkpoints").iterdir())
    path.write_bytes(path.read_bytes()[:-100] + b"\xff" * 100)
    files = contents(copy)
    for command in (("train", "breakout", "--minutes", 9, "--run", copy), ("eval", copy)):
        assert f"{path} is damaged" in refusal(*command)
    assert contents(copy) == files


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pong"], "env.id is breakout, not pong"),
        (["breakout", "--seed", 2], "seed is 1, not 2"),
        (["breakout", "--set", "network.hidden=8"], "network.hidden is 256, not 8"),
    ],
)
def test_a_resume_as_another_run_is_refused_with_the_field_named(copy, arguments, message):
    files = contents(copy)
    assert message in refusal("train", *arguments, "--minutes", 9, "--run", copy)
    assert contents(copy) == files


def test_a_folder_of_other_files_is_not_taken_for_a_run(tmp_path):
    (tmp_path / "config.toml").write_text("mine = true")
    assert "holds other files" in refusal("train", "breakout", "--run", tmp_path)
    assert "not a run folder" in refusal("status", tmp_path)
    assert contents(tmp_path) == {tmp_path / "config.toml": b"mine = true"}
