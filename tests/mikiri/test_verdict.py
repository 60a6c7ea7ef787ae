"""Is it learning?"""

import json

import numpy as np
import pytest

from mikiri.reports.diagnosis import diagnosis, warnings
from mikiri.reports.verdict import verdict
from mikiri_cluster.run_folder.status import RandomPlay
from mikiri_core.chunk import ChunkCodec, End
from mikiri_core.recording import Recording
from mikiri_core.spec import Reading
from mikiri_learner.tally import Tallier, Tally
from tests.command import mikiri
from tests.made_runs import made_run
from tests.makers import SPEC, make_chunk

NOISES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "rare wins": lambda rng, n: rng.random(n) < 0.05,
    "rare losses": lambda rng, n: rng.random(n) > 0.05,
    "heavy tail": lambda rng, n: rng.lognormal(0, 1.5, n),
    "few kills": lambda rng, n: rng.poisson(0.7, n),
}


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_few_runs_that_do_not_learn_are_ever_called_learning(noise):
    looks = np.unique(np.geomspace(10, 5000, 100).astype(int))
    runs = (noise(np.random.default_rng(seed), 5000).astype(float) for seed in range(200))
    fooled = sum(any(verdict(run[:n])["answer"] == "learning" for n in looks) for run in runs)
    assert fooled <= 10


def test_a_quick_learner_a_slow_one_and_a_collapse_are_each_told():
    rng = np.random.default_rng(0)
    quick = np.r_[np.zeros(6), np.full(900, 5)] + rng.normal(size=906)
    slow = np.linspace(0, 1, 1000) + rng.normal(size=1000)
    assert [verdict(each)["answer"] for each in (quick[:9], quick[:14], quick, slow, -slow)] == [
        *("too early", "learning", "learning", "learning", "worse")
    ]
    found = verdict(quick, random=[0, 1, -1] * 10, recordings=[9, 9.5, 10])
    assert found["random"]["low"] < 5 < found["random"]["high"] and found["recordings"]["high"] < 0
    assert "above random play" in found["sentence"] and "below your recordings" in found["sentence"]


def test_the_short_games_that_end_first_are_not_taken_for_a_poor_start(tmp_path):
    lengths = np.random.default_rng(0).geometric(0.02, (64, 6))
    games = sorted(zip(64 * lengths.cumsum(1).ravel(), lengths.ravel(), strict=True))[:300]
    assert verdict(np.array([length for _, length in games], float))["answer"] == "learning"
    folder = made_run(tmp_path / "run", [0] * 300, env={"count": 64})
    rows = "".join(f"1,{at},actor-0,{length},{length},terminal\n" for at, length in games)
    folder.episodes.write_text(folder.episodes.read_text().partition("\n")[0] + "\n" + rows)
    assert diagnosis(folder.status(), folder)["verdict"]["answer"] == "no sign"


def test_status_compares_with_random_play_and_recordings_until_scores_change(tmp_path):
    folder = made_run(tmp_path / "run", [0, 1] * 10 + [7, 8] * 10)
    folder.save_random_play(RandomPlay(scores=[1, 2] * 5, score_breaks=[]))
    chunks = [make_chunk(4, End.TERMINAL, seed) for seed in (20, 22)]
    folder.save_demo(Recording("me", SPEC, list(map(ChunkCodec(SPEC).encode, chunks))))
    found = json.loads(mikiri("status", folder.path, "--json"))["verdict"]
    assert [found[name]["mean"] for name in ("start", "random", "recordings")] == [7, 6, -13.5]
    assert "Learning: its last 10 games score 7.5" in mikiri("status", folder.path)

    after = diagnosis(folder.status().model_copy(update={"score_breaks": [20]}), folder)["verdict"]
    assert after["answer"] == "no sign" and after["random"] is None


def test_warnings_name_an_idle_term_a_loud_one_a_habit_and_an_unread_bar():
    readings = (Reading(name="health", can_be_unknown=True),)
    terms = "loud", "quiet", "never", "unweighted"
    spec = SPEC.model_copy(update={"readings": readings, "reward_terms": terms})
    tallier, lately = Tallier(spec, {"loud": -50, "unweighted": 0}), Tally()

    def after(chunks, choice, is_known):
        nonlocal lately
        fields = {
            "rewards": np.tile(np.float32([1, 1, 0, 0]), (32, 1)),
            "actions": np.resize(np.int32(choice), (32, 1)),
            "readings": np.full((35, 2), is_known, np.float32),
        }
        chunk = make_chunk(spec=spec, **fields)
        for _ in range(chunks):
            tallier.add(chunk)
            lately = lately.followed_by(tallier.take())
        return [text.partition(".")[0] for text in warnings(lately)]

    assert after(10, 1, 0) == []
    assert after(90, 1, 0) == [
        '"loud" is 98% of all reward, and drowns the rest',
        '"never" has never paid',
        '"b" is chosen 100% of the time',
        '"health" is unknown 100% of the time',
    ]
    assert lately.terms["loud"].reward == pytest.approx(-50)
    assert len(after(200, [0, 1], 1)) == 2
