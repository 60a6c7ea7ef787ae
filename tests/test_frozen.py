"""Files that mikiri 0.1.0 wrote. docs/contributing.md says why they must not be remade."""

import json
import shutil
import signal
import subprocess
import sys
import tomllib
import zlib
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import mikiri
from mikiri import profiles
from mikiri.agent import trained_policy
from mikiri.runs import live_store
from mikiri.settings import resolve
from mikiri.web.dashboard import dashboard
from mikiri_actors.screen.host.link import HostLink
from mikiri_actors.screen.host.spool import Spool
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.chunk import ChosenBy, ChunkCodec
from mikiri_core.migrations import spec as migrated_spec
from mikiri_core.recording import Recording
from mikiri_core.spec import EnvSpec
from mikiri_core.tensors import unpack, unpack_for
from mikiri_learner.trainer import Trainer
from mikiri_replay import invites, run_state
from tests import command
from tests.released import check_out
from tests.replay.test_hosts import BEAT
from tests.waiting import wait_until

FROZEN = Path(__file__).parent / "frozen" / "1"
EXPECTED = json.loads((FROZEN / "expected.json").read_text())
SAMPLES = json.loads((FROZEN / "samples.json").read_text())
# DQN with Muon; a separate critic with Adam; a target network with RMSProp; a real game with demos.
RUNS = {"run": "breakout", "cartpole": "gym:CartPole-v1", "classic": "breakout-classic"}
ALL_RUNS = [*RUNS, "arena"]
# With a tiny rate, weights that were really restored stay where they were.
STILL = {"learner.learning_rate": 1e-9, "learner.average_updates": 1e9, "dqn.target_updates": 0}


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(FROZEN / name, tmp_path / f"{name} 0.1.0")


def digest(chunk):
    """As 0.1.0 made it of its own chunks."""
    arrays = {
        "frames": chunk.images[0] if chunk.images else np.zeros(0),
        "vectors": chunk.readings,
        **{name: getattr(chunk, name) for name in ("log_probs", "rewards", "life_lost")},
    }
    return {name: zlib.crc32(array.tobytes()) for name, array in arrays.items()} | {
        "actions": chunk.actions[:, 0].tolist(),
        "end": chunk.end,
        "weights": list(chunk.weights),
        "game": chunk.episode and list(chunk.episode),
    }


def test_a_chunk_holds_the_same_steps_and_the_agent_makes_the_same_of_them():
    spec = RunFolder(FROZEN / "run").manifest().spec
    chunk = ChunkCodec(spec).decode((FROZEN / "chunk").read_bytes())
    assert chunk.actions[:, 0].tolist() == EXPECTED["actions"]
    preferences = mikiri.load(FROZEN / "run").preferences(chunk.images[0][None, -4:])
    np.testing.assert_allclose(preferences[0], EXPECTED["preferences"], atol=1e-5)


@pytest.mark.parametrize("name", ["cartpole", "classic", "arena"])
def test_a_recording_holds_the_same_steps_and_a_checkpoint_has_the_same_preferences(name):
    chunks = list(Recording.read(FROZEN / SAMPLES[name]["recording"]).chunks())
    assert list(map(digest, chunks)) == SAMPLES[name]["chunks"]
    chooser = ChosenBy.PERSON if name == "arena" else ChosenBy.AGENT
    assert all((chunk.chosen_by == chooser).all() and chunk.masks.all() for chunk in chunks)

    stacks = np.arange(0, len(chunks[0]), 4)[:, None] + np.arange(4)
    frames = chunks[0].images[0][stacks] if chunks[0].images else None
    preferences = mikiri.load(FROZEN / name).preferences(frames, chunks[0].readings[stacks])
    np.testing.assert_allclose(preferences, SAMPLES[name]["preferences"], atol=1e-5)


def test_a_recording_holds_its_whole_game():
    chunks = list(Recording.read(FROZEN / "run" / "clips" / "best.mikiri").chunks())
    assert sum(chunk.rewards.sum() for chunk in chunks) == EXPECTED["best_score"]
    assert sum(map(len, chunks)) == chunks[-1].episode.length


def test_a_profile_means_the_same_with_or_without_its_format(tmp_path):
    stated = tmp_path / "stated.toml"
    stated.write_text("format = 1\n" + (FROZEN / "profile.toml").read_text())
    expected = EnvSpec(**migrated_spec(EXPECTED["contract"], 1))
    for path in (FROZEN / "profile.toml", stated):
        assert profiles.load(str(path)).spec(64, False, 4) == expected
    assert list(expected.choice_names) == EXPECTED["contract"]["actions"]


@pytest.mark.parametrize("name", ALL_RUNS)
def test_a_settings_file_keeps_every_value(name):
    path = FROZEN / name / "config.toml"
    old, new = tomllib.loads(path.read_text()), resolve(str(path), {}).model_dump(mode="json")
    assert (old.pop("format"), new["format"], new["seed"]) == (1, 2, old.pop("seed"))
    assert all(values.items() <= new[table].items() for table, values in old.items())


@pytest.mark.parametrize("name", ALL_RUNS)
def test_a_checkpoint_keeps_every_weight_and_every_moment_of_its_optimiser(name):
    folder = RunFolder(FROZEN / name)
    trainer = Trainer(folder.config(), folder.manifest())
    trainer.restore(folder.checkpoint())

    def numbers(checkpoint, part):
        arrays = unpack(checkpoint).items()
        found = [a.ravel() for n, a in arrays if n.startswith(part) and not n.endswith(".step")]
        return sorted(filter(None, np.concatenate([[], *found])))

    for part in ("network.", "online.", "target.", "optimiser.", "updates"):
        ours, theirs = (numbers(each, part) for each in (trainer.checkpoint(), folder.checkpoint()))
        assert ours == theirs and (ours or part == "target.")


def goes_on_whole(name, run):
    before, games = RunFolder(FROZEN / name).status(), command.episodes(FROZEN / name)
    more = RunFolder(run).status().env_steps + 300
    after = mikiri.train(RUNS[name], run=run, steps=more, serial=True, settings=STILL).status
    rows = command.episodes(run)
    assert rows[: len(games)] == games and len(rows) == after.games and len(games) == before.games
    assert after.updates > before.updates and after.replay_steps == after.env_steps >= more
    assert after.bad_chunks == 0
    manifest = RunFolder(run).manifest()
    old, new = (unpack_for(manifest, RunFolder(p).checkpoint())[0] for p in (FROZEN / name, run))
    for key in (key for key in old if key.startswith(("network.", "online."))):
        assert new[key] == pytest.approx(old[key], abs=1e-5)
    return before, after, old, new


@pytest.mark.parametrize("name", RUNS)
def test_a_run_goes_on_with_its_games_its_weights_and_its_replay(copy, name):
    before, after, old, new = goes_on_whole(name, copy(name))
    for counter in (key for key in old if key.endswith(".step")):
        assert new[counter] == after.updates > old[counter] == before.updates


class Killed(BaseException):
    pass


def test_a_first_resume_that_is_killed_at_any_write_loses_nothing(tmp_path, monkeypatch):
    def resume_until(run, allowed):
        replace, calls = Path.replace, count()

        def dying(path, target):
            if next(calls) >= allowed:
                raise Killed
            return replace(path, target)

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(Path, "replace", dying)
            mikiri.train(RUNS["cartpole"], run=run, steps=600, serial=True, settings=STILL)
            return "the end"
        return "a kill"

    for allowed in count():
        run = shutil.copytree(FROZEN / "cartpole", tmp_path / str(allowed))
        reached = resume_until(run, allowed)
        goes_on_whole("cartpole", run)
        if reached == "the end":
            break
    assert allowed > 6


@pytest.mark.parametrize("name", ["run", "arena"])
def test_commands_that_only_read_leave_an_old_folder_as_it_is(copy, tmp_path, name):
    run = copy(name)
    settings = run / "config.toml"  # The agent never serves, so its games would last for minutes.
    settings.write_text(settings.read_text().replace("max_steps = 27000", "max_steps = 50"))
    files = command.contents(run)
    assert f"{RunFolder(run).status().env_steps:,}" in command.mikiri("status", run)
    page = dashboard(str(run)).test_client()
    assert all(page.get(f"/api/{part}").status_code == 200 for part in ("run", "view", "clips"))
    if name == "run":
        assert json.loads(command.mikiri("compare", run, "--json"))
        assert len(mikiri.evaluate(run, 2, best=True)["scores"]) == 2
        assert (mikiri.export(run, tmp_path / "export") / "agent.onnx").exists()
        options = {"run": tmp_path / "next", "steps": 1, "settings": {"env.count": 1}}
        begun = RunFolder(mikiri.train("pong", start_from=run, serial=True, **options).path)
        # Without the recipe's temperature, its wide action gap would stop DQN from exploring.
        assert begun.config().network.temperature == 0.02
        assert begun.config().network.encoder == RunFolder(run).config().network.encoder
    assert command.contents(run) == files


@pytest.mark.parametrize(
    "more", ["", 'jump = { keys = ["space"] }\n'], ids=["same", "a new action"]
)
def test_a_real_games_run_goes_on_with_its_demos_and_takes_the_spool_of_its_host(
    copy, tmp_path, launch, more
):
    run, profile = copy("arena"), tmp_path / "arena.toml"
    profile.write_text(
        (FROZEN / "profile.toml").read_text().replace("[actions]\n", f"[actions]\n{more}")
    )
    before = RunFolder(run).status()
    steps = before.env_steps + sum(len(chunk["actions"]) for chunk in SAMPLES["spool"])
    demos = "--demos", FROZEN / "person.mikiri"
    trainer = launch("train", profile, "--run", run, "--serial", "--steps", steps, *demos)
    wait_until(lambda: command.saved_status(run)["state"] == "starting")

    spool = Spool(copy("spool") / before.run_id / "desk", start=0)
    with closing(live_store(str(run))) as store:
        manifest = run_state.read_manifest(store)
        link = HostLink(store, "desk", manifest.spec, spool)
        link.start(lambda: BEAT)
        wait_until(lambda: not spool)
        link.close()
    _, said = trainer.communicate()
    after = RunFolder(run).status()
    assert (after.state, after.env_steps, after.replay_steps) == ("finished", steps, steps)
    assert after.bad_chunks == 0 and len(RunFolder(run).demos()) == 1
    assert ("New: choice jump" in said) == bool(more) == bool(manifest.earlier_specs)

    codec = ChunkCodec(manifest.first_spec)
    spooled = sorted((FROZEN / "spool").rglob("*.chunk"))
    assert [digest(codec.decode(path.read_bytes())) for path in spooled] == SAMPLES["spool"]


def test_a_profile_that_grows_leaves_the_agents_choices_as_they_were(copy, tmp_path):
    run, profile = copy("arena"), tmp_path / "arena.toml"
    text = (FROZEN / "profile.toml").read_text().replace("wait = {}\n", "")
    more = (
        'wait = {}\nheal = { keys = ["r"], cost = 0.1 }\n[groups.look]\nup = { move = [0, -9] }\n'
    )
    profile.write_text(text.replace("[rewards]\n", f"{more}[rewards]\ntime = 1\n"))
    person = Recording.read(FROZEN / "person.mikiri")

    def choices(folder):
        policy = trained_policy(RunFolder(folder), precision="fp32")
        spec, rows = policy.network.spec, []
        for chunk in person.chunks(spec):
            values = policy.preferences((chunk.images[0][None],), chunk.readings[None])[0]
            rows += values.masked_fill(~policy.network.choices.exists, -1e9).argmax(2).tolist()
        return [[g.choices[n] for g, n in zip(spec.actions, row, strict=True)] for row in rows]

    before = choices(run)
    for options in ({"run": tmp_path / "next", "start_from": run}, {"run": run}):
        stop = {"watch": lambda _: signal.raise_signal(signal.SIGTERM), "minutes": 99}
        grown = mikiri.train(profile, serial=True, **stop, **options)
        assert choices(grown.path) == [[old, "none"] for (old,) in before]


def test_a_host_of_0_1_0_is_told_to_upgrade(store, redis_url, tmp_path):
    run_state.announce(store, RunFolder(FROZEN / "arena").manifest())
    invite, old = invites.invite(store, redis_url, "desk"), check_out("0.1.0", tmp_path / "old")
    joining = [sys.executable, "-m", "mikiri", "host", "arena", "--join", invite]
    done = subprocess.run(joining, env=old, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.endswith("Upgrade mikiri on this machine.\n")


def test_a_new_host_says_that_an_old_run_needs_upgrading(store):
    with store.talk() as client:
        client.set(store.prefix + "manifest", (FROZEN / "arena" / "manifest.json").read_text())
    with pytest.raises(mikiri.MikiriError, match="Upgrade the older side"):
        run_state.read_manifest(store)
