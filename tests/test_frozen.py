"""Files that an earlier mikiri wrote. docs/contributing.md says why they must not be remade."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mikiri
from mikiri import profiles
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.chunk import ChunkCodec
from mikiri_core.recording import Recording
from mikiri_core.tensors import unpack
from tests.command import episodes

FROZEN = Path(__file__).parent / "frozen" / "1"
EXPECTED = json.loads((FROZEN / "expected.json").read_text())


def test_a_chunk_holds_the_same_steps_and_the_agent_makes_the_same_of_them():
    contract = RunFolder(FROZEN / "run").manifest().contract
    chunk = ChunkCodec(contract).decode((FROZEN / "chunk").read_bytes())
    assert chunk.actions.tolist() == EXPECTED["actions"]
    preferences = mikiri.load(FROZEN / "run").preferences(chunk.frames[None, -4:])
    np.testing.assert_allclose(preferences[0], EXPECTED["preferences"], atol=1e-5)


def test_a_recording_holds_its_whole_game():
    chunks = list(Recording.read(FROZEN / "run" / "clips" / "best.mikiri").chunks())
    assert sum(chunk.rewards.sum() for chunk in chunks) == EXPECTED["best_score"]
    assert sum(map(len, chunks)) == chunks[-1].episode.length


def test_a_profile_means_the_same():
    contract = profiles.load(str(FROZEN / "profile.toml")).contract(64, False, 4)
    assert contract.model_dump(mode="json") == EXPECTED["contract"]


def test_a_run_goes_on_with_its_games_its_weights_and_its_replay(tmp_path):
    run = shutil.copytree(FROZEN / "run", tmp_path / "run")
    before, games = RunFolder(run).status(), episodes(run)
    # With a tiny rate, weights that were really restored stay where they were.
    settings = {"learner.learning_rate": 1e-9, "learner.average_updates": 1e9}
    more = before.env_steps + 500
    after = mikiri.train("breakout", run=run, steps=more, serial=True, settings=settings).status
    assert episodes(run)[: len(games)] == games and len(games) == EXPECTED["games"]
    assert after.updates > before.updates and after.replay_steps == after.env_steps >= more
    old, new = (unpack(RunFolder(path).checkpoint()) for path in (FROZEN / "run", run))
    for name in (name for name in old if name.startswith(("network.", "online."))):
        assert new[name] == pytest.approx(old[name], abs=1e-5)
    counter = "optimiser.adam.main.head.bias.step"
    assert new[counter] == after.updates > old[counter] == before.updates
