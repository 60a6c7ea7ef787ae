"""Going on with a run, and starting from one."""

import json
import shlex
import shutil
import subprocess

import numpy as np
import pytest

import mikiri
from mikiri import profiles, runs
from mikiri.cli import display
from mikiri.reports.comparison import compare
from mikiri.settings import resolve
from mikiri.web.dashboard.history import History
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.redis_url import without_password
from mikiri_core.tensors import unpack
from mikiri_replay import hosts
from mikiri_replay.redis_store import RedisStore
from tests import command
from tests.command import contents, episodes, saved_status, toy_file
from tests.needs import unavailable
from tests.replay.test_hosts import BEAT


@pytest.fixture(scope="module")
def begun(tmp_path_factory):
    home = tmp_path_factory.mktemp("begun")
    file = toy_file(home, learner={"gamma": 0.8})
    settings = {"learner.gamma": 0.7, "learner.clip_rewards": True}
    mikiri.train(file, run=home / "run", steps=1000, serial=True, settings=settings)
    return home


@pytest.fixture
def home(begun, tmp_path):
    return shutil.copytree(begun, tmp_path / "home")


def go_on(home, steps=1500, settings=None, run="run", **options):
    run = home / run
    mikiri.train(home / "toy.toml", run=run, steps=steps, serial=True, settings=settings, **options)
    return RunFolder(run)


def test_a_resume_keeps_what_overrode_its_file_and_takes_and_says_the_files_edits(home, caplog):
    toy_file(home, learner={"gamma": 0.8, "trace_decay": 0.3})
    learner = go_on(home).config().learner
    assert (learner.gamma, learner.trace_decay) == (0.7, 0.3)
    assert [line for line in caplog.messages if " changes from " in line] == [
        "learner.trace_decay changes from 0.8 to 0.3.",
        "budget.steps changes from 1000 to 1500.",
    ]
    assert not saved_status(home / "run")["score_breaks"]


def test_a_new_meaning_of_the_score_restarts_its_mean_its_best_and_its_curve(home):
    run = home / "run"
    games, best = saved_status(run)["games"], (run / "best.safetensors").read_bytes()
    folder = go_on(home, 1100, {"env.max_steps": 5})
    status, new = folder.status(), [float(row["score"]) for row in episodes(run)[games:]]
    assert status.score_breaks == [games] and 0 < len(new) < 50
    assert (status.score, status.best_score) == (pytest.approx(np.mean(new)), max(new))
    assert f"the last {len(new)} games" in display.describe(status)["score"]
    assert (run / f"best-until-game-{games}.safetensors").read_bytes() == best
    with pytest.raises(mikiri.MikiriError, match="no best checkpoint"):
        mikiri.load(run, best=True)

    curves = History(folder).summary(status)["curves"]
    assert curves["score"][curves["era"].index(1)] == new[0]
    result = compare([run], 50, {})
    assert result["groups"][0]["score"]["mean"] == pytest.approx(np.mean(new))
    assert any(f"after game {games}" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"learner.clip_rewards": False}}, "clip_rewards is True, not False"),
        ({"settings": {"learner.gamma": 0.5}, "steps": 1000}, "new learner.gamma would do nothing"),
        ({"settings": {"ac.entropy": 0.5}}, "ac.entropy would do nothing: the algorithm is dqn"),
    ],
)
def test_a_change_that_cannot_hold_is_refused_and_nothing_is_written(home, options, message):
    files = contents(home)
    with pytest.raises(mikiri.MikiriError, match=message):
        go_on(home, **options)
    assert contents(home) == files


def test_lost_checkpoints_are_refused_with_a_cure_that_works(home):
    run = home / "run"
    updates = saved_status(run)["updates"]
    shutil.rmtree(run / "checkpoints")
    with pytest.raises(mikiri.MikiriError, match=r"copy best\.safetensors there as 0{12}"):
        go_on(home)
    (run / "checkpoints").mkdir()
    shutil.copy(run / "best.safetensors", run / "checkpoints" / f"{0:012d}.safetensors")
    assert go_on(home).status().updates > updates


def test_from_brings_what_values_mean_and_counts_only_at_the_start(home, caplog):
    donor = home / "run"
    with pytest.raises(mikiri.MikiriError, match="clip_rewards is True, not False"):
        go_on(home, 300, {"learner.clip_rewards": False}, "new", start_from=donor)
    assert go_on(home, 300, run="new", start_from=donor).config().learner.clip_rewards
    go_on(home, 400, run="new", start_from=donor)
    assert "--from counts only at a run's start" in caplog.text
    with pytest.raises(mikiri.MikiriError, match="has begun, and not from"):
        go_on(home, start_from=home / "new")


def test_from_another_game_leaves_behind_values_that_mean_something_else(home, caplog):
    toy_file(home, "Twin")
    go_on(home, 1, run="new", start_from=home / "run")
    assert "its values are left behind" in caplog.text
    old, new = (unpack(RunFolder(home / run).checkpoint()) for run in ("run", "new"))
    for name in (name for name in new if name.startswith("network.") and "weight" in name):
        assert np.array_equal(old[name], new[name]) == (".heads." not in name)


def test_a_run_with_no_update_is_never_finished(home, caplog):
    options = {"run": home / "new", "steps": 300, "settings": {"learner.warmup_steps": 100_000}}
    for _ in range(2):
        assert mikiri.train(home / "toy.toml", serial=True, **options).status.state == "stopped"
    assert caplog.text.count("Training begins after 100,000") == 2


def test_the_printed_command_keeps_every_option_and_the_redis_is_remembered(home, own_redis):
    run, url = home / "new", own_redis.url
    (home / "more.toml").write_text("learner.trace_decay = 0.3")
    options = "--preset", home / "more.toml", "--redis", url, "--set", "learner.gamma=0.6"
    out = command.mikiri(
        "train", home / "toy.toml", "--run", run, *options, "--set", "budget.steps=300", "--serial"
    )
    steps = saved_status(run)["env_steps"]
    printed = shlex.split(out.splitlines()[-2])[1:]
    assert printed[4:] == [
        *(without_password(str(each)) for each in options), "--serial", "--steps", str(2 * steps)
    ]  # fmt: skip
    with pytest.raises(
        mikiri.MikiriError, match=r"Give --redis redis://:PASSWORD@127.*--redis own"
    ):
        go_on(home, run="new")


def test_a_redis_with_no_password_is_used_again_unasked(home, own_redis):
    with RedisStore(own_redis.url, "").talk() as client:
        client.config_set("requirepass", "")
    go_on(home, 300, run="new", redis="redis://" + own_redis.url.rpartition("@")[2])
    status = go_on(home, 600, run="new").status()
    assert status.replay_steps == status.env_steps and not (home / "new/redis/url").exists()


def test_a_host_uses_budget_only_while_it_plays_and_a_profile_overrides_nothing_again(tmp_path):
    run, used = tmp_path / "run", []

    def watch(status):
        used.append(status.wall_s)
        store = runs.live_store(str(run))
        hosts.enlist(store, "desk")
        hosts.beat(
            store,
            "desk",
            BEAT.model_copy(update={"activity": "playing" if len(used) > 6 else "paused"}),
        )

    settings = {"learner.reward_weights.boss_hp": 5}
    with pytest.raises(mikiri.MikiriError, match="before its first step"):
        mikiri.train("arena", run=run, minutes=0.01, serial=True, settings=settings, watch=watch)
    assert set(used[:7]) == {0} and used[-1] >= 0.6
    assert profiles.load("arena").reward_weights["boss_hp"] != 5
    weights = resolve("arena", {}, RunFolder(run)).learner.reward_weights
    assert weights["boss_hp"] == 5


def test_status_reads_a_read_only_disk(home):
    script = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && exec "$@"'
    before = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, home]
    if not shutil.which("unshare") or subprocess.run([*before, "true"]).returncode:
        unavailable("needs the right to mount a folder")
    status = json.loads(command.mikiri("status", home / "run", "--json", before=before))
    assert status["state"] == "finished" and status["samples_per_step"] > 1


def test_the_pace_that_auto_picks_is_recorded_and_kept(tmp_path, caplog):
    file, run = toy_file(tmp_path, learner={"samples_per_step": "auto"}), tmp_path / "run"
    mikiri.train(file, run=run, steps=330, serial=True)
    pace = RunFolder(run).config().learner.samples_per_step
    assert pace > 0 and f"time for {pace:g} samples a step" in caplog.text
    caplog.clear()
    mikiri.train(file, run=run, minutes=RunFolder(run).status().wall_s / 60 + 0.02, serial=True)
    assert RunFolder(run).config().learner.samples_per_step == pace
    assert "samples" not in caplog.text
