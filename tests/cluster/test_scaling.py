"""Changing a live run, on a real Ray and a real Redis."""

import json
import signal

from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.workers.assignment import ActorAssignment
from mikiri_core.chunk import ChunkCodec
from mikiri_core.config.run import ReplayConfig
from mikiri_learner.messages import LearnerInit
from mikiri_replay.replay import Replay
from tests.cluster.ledger import Ledger
from tests.cluster.slow_toy import stroll_file
from tests.command import mikiri, refusal, saved_status, wait_for_more
from tests.makers import FRESH, make_config, make_factory
from tests.waiting import has_ended, wait_until


def test_games_under_way_end_whole_when_the_share_changes(store, redis_url):
    factory = make_factory(store, redis_url, make_config("Counter", learner={"round_chunks": 64}))
    factory.learner(1, FRESH, LearnerInit()).step()
    actor = ActorAssignment(factory, start=2, slot=0, actors=1)
    for _ in range(35):
        actor.step()
    actor.reshare(3, actors=2)
    assert actor.progress().envs == 4 + 2
    for _ in range(30):
        actor.step()
    assert actor.progress().envs == 2
    actor.reshare(4, actors=0)
    while actor.step() or actor.progress().envs:
        pass

    arrivals = Replay(store, ChunkCodec(factory.manifest.spec), ReplayConfig(), {}).read()
    assert [arrival.episode.length for arrival in arrivals if arrival.episode] == [40] * 6
    assert sum(arrival.entry.steps for arrival in arrivals) == actor.progress().steps == 40 * 6


def test_a_run_is_scaled_and_keeps_its_number_through_faults(tmp_path, launch):
    run = tmp_path / "run"
    file = stroll_file(tmp_path, cluster={"patience_s": 5, "actors": 1})
    process = launch("train", file, "--run", run)
    wait_for_more(run, "updates")
    ledger = Ledger(run)
    assert "at most" in refusal("scale", 13, run)

    def family(name):
        return [child for child in process.children(recursive=True) if name in child.name()]

    before = family("ray::Worker")
    assert "The run has 2 actors" in mikiri("scale", 2, run)
    wait_until(
        lambda: [p["games"] for p in saved_status(run)["players"] if p["steps_per_s"]] == [6, 6]
    )
    for player in json.loads(mikiri("status", run, "--json"))["players"]:
        assert "127.0.0.1" in player["where"] and player["weight_lag"] >= 0 <= player["heard_s"]

    (frozen,) = set(family("ray::Worker")) - set(before)
    frozen.suspend()
    family("-server")[0].kill()
    wait_until(lambda: saved_status(run)["restarts"] and saved_status(run)["actors"] == 2)
    wait_until(lambda: has_ended(frozen))
    ledger.check()

    assert "The run has 1 actor" in mikiri("scale", 1, run)
    wait_until(lambda: [player["games"] for player in saved_status(run)["players"]] == [12])
    ledger.check()
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0 and RunFolder(run).config().cluster.actors == 1
    assert "stopped" in refusal("scale", 2, run)
