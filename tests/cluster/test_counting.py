"""Whatever fails, each game is in episodes.csv exactly once."""

import random
import shutil
import signal
import time
from collections import Counter
from contextlib import closing

import pytest

from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.progress_log import ProgressLog
from mikiri_core.chunk import Episode
from mikiri_core.tensors import pack, unpack
from mikiri_learner.messages import Count, FinishedEpisode, Report
from mikiri_learner.tally import Tally
from tests.command import episodes, saved_status, toy_file, wait_for_more
from tests.made_runs import made_run
from tests.waiting import has_ended, wait_until


def kill(process, run):
    family = process.children(recursive=True)
    process.kill()
    wait_until(lambda: all(map(has_ended, family)))


def cut_the_power(process, run):
    kill(process, run)
    for path in run.glob("redis/appendonlydir/*.incr.aof"):
        path.write_bytes(path.read_bytes() + bytes(4096))
    with (run / "episodes.csv").open("ab") as file:
        file.write(b"9.9,9" + bytes(99))


def kill_redis(process, run):
    for child in process.children():
        if "-server" in child.name():
            child.kill()
    wait_for_more(run, "games", 5)
    stop(process, run)


def fail_to_save_a_clip(process, run):
    process.suspend()
    shutil.rmtree(run / "clips")
    (run / "clips").touch()
    process.resume()
    assert process.wait() == 1
    (run / "clips").unlink()


def stop(process, run):
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0


@pytest.mark.timeout(600)
@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.long) for n in (2, 3))])
def test_a_sequence_of_faults_loses_no_game_and_counts_none_twice(
    tmp_path, launch, own_redis, seed
):
    rng, run, log = random.Random(seed), tmp_path / "run", tmp_path / "ended"
    env = {"id": "gym:tests.cluster.witness:Witness-v0", "count": 1, "options": {"log": str(log)}}
    file = toy_file(tmp_path, env=env, replay={"steps": 200})
    plan = [(fault, "own") for fault in (cut_the_power, kill_redis)]
    plan += [(fault, own_redis.url) for fault in (kill, fail_to_save_a_clip)]
    rng.shuffle(plan)
    in_flight = set()
    # What was unread on either server is counted when the run is next on it.
    for fault, redis in [*plan, (stop, "own"), (stop, own_redis.url)]:
        process = launch("train", file, "--serial", "--run", run, "--redis", redis)
        wait_for_more(run, "games", 30)
        time.sleep(rng.random() / 2)
        fault(process, run)
        if fault in (kill, cut_the_power):  # It may die inside the very step that ends a game.
            in_flight.add(log.read_text().split()[-1])

    rows, ended = Counter(row["score"] for row in episodes(run)), set(log.read_text().split())
    assert set(rows.values()) == {1} and len(rows) == saved_status(run)["games"]
    assert ended - in_flight <= rows.keys() <= ended


def report(scores, steps, start=1):
    games = [FinishedEpisode(steps, "desk", Episode(score, 1, "end"), start) for score in scores]
    checkpoint = pack({"steps": steps})
    numbers = 1, 0, 0, 0, 4 * steps, None, 0, 0
    return Report(Count({}, steps), games, [], *numbers, "cpu", checkpoint, {}, Tally())


def test_the_best_checkpoint_waits_for_50_games_and_an_absurd_score_does_not_freeze_it(tmp_path):
    folder = made_run(tmp_path / "run", [])
    with closing(ProgressLog(folder, folder.progress())) as log:
        log.record(report([9] * 49, 1))
        assert not (folder.path / "best.safetensors").exists()
        bests = []
        for steps, scores in enumerate([[1] * 49 + [1e11], [2] * 50, [1.5] * 50], 2):
            log.record(report(scores, steps))
            bests.append(unpack(RunFolder(folder.path).checkpoint(best=True))["steps"])
    assert bests == [2, 3, 3] and log.progress.status.samples_per_step == 4


def test_games_that_were_unread_at_a_break_stay_before_it(tmp_path):
    folder = made_run(tmp_path / "run", [100, 100])
    progress = folder.progress()
    progress.status.score_breaks, progress.starts_at_break = [2], 2
    with closing(ProgressLog(folder, progress)) as log:
        log.record(report([100], 1, start=1))
        log.record(report([1, 2e-7], 2, start=3))
    assert (progress.status.score_breaks, progress.status.best_score) == ([3], 1)
    assert [row["score"] for row in episodes(folder.path)][2:] == ["100", "1", "2e-07"]
