import json

import numpy as np
import pytest

from mikiri.reports.comparison import compare
from mikiri.reports.intervals import difference, mean_of, rate_of, student_t
from mikiri.reports.text import table
from mikiri_core.errors import MikiriError
from tests.command import mikiri
from tests.made_runs import made_run


@pytest.fixture
def runs(tmp_path):
    """DQN's seeds score 1, 2 and 3, and never win. Actor-critic's rise, and win from game 11."""
    for seed in (1, 2, 3):
        machine = {"seed": seed, "cluster": {"actors": seed}}
        made_run(tmp_path / f"1-dqn{seed}", [seed] * 20, ["death"] * 20, **machine)
        ends, learner = ["death"] * 10 + ["victory"] * 10, {"algo": "ac", "gamma": 0.5}
        made_run(tmp_path / f"2-ac{seed}", np.arange(20) + seed, ends, learner=learner, **machine)
    return sorted(tmp_path.iterdir())


def test_students_t_is_the_tables():
    found = [student_t(freedom) for freedom in (1, 2, 4, 9, 30)]
    assert found == pytest.approx([12.706, 4.303, 2.776, 2.262, 2.042], abs=1e-3)


def test_intervals_from_three_seeds_hold_the_truth_95_times_in_100():
    draws = np.random.default_rng(0).normal(size=(2000, 2, 3)).tolist()
    for found in ([mean_of(a) for a, _ in draws], [difference(a, b) for a, b in draws]):
        assert 0.935 < np.mean([each["low"] < 0 < each["high"] for each in found]) < 0.985


def test_seeds_that_all_won_prove_no_certain_win():
    assert rate_of([1, 1, 1], games=30)["low"] == pytest.approx(0.886, abs=1e-3)


def test_the_command_groups_seeds_and_times_targets(runs, tmp_path):
    options = "--window", 5, "--target-score", 3, "--target-win-rate", "80%", "--json"
    picture = tmp_path / "curves.png"
    result = json.loads(mikiri("compare", *runs, runs[0], *options, "--picture", picture))
    dqn, ac = result["groups"]
    assert (dqn["label"], ac["label"]) == ("learner.algo=dqn", "learner.algo=ac")
    assert (dqn["score"]["mean"], dqn["score"]["high"]) == pytest.approx((2, 4.484), abs=1e-3)
    assert (dqn["win_rate"]["mean"], ac["win_rate"]["mean"]) == (0, 1)
    assert ac["score"]["curves"]["env_steps"][-1]["mean"] == ac["score"]["mean"] == 19
    assert ac["win_rate"]["to_target"]["env_steps"]["runs"] == [140] * 3
    assert dqn["score"]["to_target"]["wall_s"]["runs"] == [None, None, 5]
    assert dqn["score"]["to_target"]["wall_s"]["mean"] is None
    assert picture.read_bytes().startswith(b"\x89PNG")
    text = table(result)
    assert "1 of 3 reached it" in text and "also has learner.gamma=0.5" in text
    assert "in score: 17 [14.73, 19.27], higher." in text


def test_one_run_gets_no_interval_and_no_verdict(runs):
    result = compare(runs[:2], 50, {}, by=["cluster.actors"])
    assert [group["score"]["low"] for group in result["groups"]] == [None, None]
    for words in ("cluster.actors=2 has one run", "too few runs to tell", "has only 20 games"):
        assert words in table(result)


def test_bad_input_is_named(runs, tmp_path):
    with pytest.raises(MikiriError, match='Did you mean "victory"'):
        compare(runs, 5, {}, wins=["victroy"])
    with pytest.raises(MikiriError, match="is not a run folder"):
        compare([tmp_path], 5, {})
    with pytest.raises(MikiriError, match="no game yet"):
        compare([made_run(tmp_path / "new", []).path], 5, {})
