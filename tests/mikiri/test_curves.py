import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikiri.reports.curves import Episodes, recent_mean, winning_endings
from mikiri_core.errors import MikiriError
from mikiri_core.spec import Reading
from tests.made_runs import made_run
from tests.makers import SPEC, make_config


def test_rows_are_read_once_whole_and_again_after_a_resume_replaces_them(tmp_path):
    path = made_run(tmp_path / "run", [1, 2]).episodes
    episodes, counted = Episodes(path), path.read_bytes()
    for added, scores in [(b"3,30,a,3", [1, 2]), (b"3,30,a,35,1,x\n", [1, 2, 35])]:
        path.write_bytes(counted + added)
        episodes.catch_up()
        assert episodes["score"].tolist() == scores
    path.write_bytes(counted + '3,30,"狼, #1",7,1,y\n4,40,a,8,1,y\n'.encode())
    episodes.catch_up()
    assert episodes["score"].tolist() == [1, 2, 7, 8]
    assert list(episodes.actors) == ["actor-0", "狼, #1", "a"]


def test_a_spreadsheets_copy_is_read_and_a_damaged_file_is_named(tmp_path):
    path = made_run(tmp_path / "run", [1, 2]).episodes
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert Episodes(path).ended_as({"terminal"}).tolist() == [True, True]
    path.write_bytes(path.read_bytes() + b"nonsense\n")
    with pytest.raises(MikiriError, match=r"episodes\.csv is damaged"):
        Episodes(path)


def test_a_rewarded_ending_wins_before_it_is_ever_seen_and_a_rewarded_bar_does_not(tmp_path):
    weights = {"hp": 10, "goal": 1, "fall": -1}
    config = make_config(env={"id": "game:x"}, learner={"reward_weights": weights})
    spec = SPEC.model_copy(
        update={
            "readings": (Reading(name="hp", can_be_unknown=True),),
            "reward_terms": tuple(weights),
        }
    )
    assert winning_endings(config, spec, Episodes(tmp_path / "none.csv")) == {"goal"}


@given(st.lists(st.integers(-99, 99), min_size=1), st.integers(1, 9))
def test_recent_means_equal_literal_ones(values, window):
    played = np.arange(1, len(values) + 1)
    literal = [np.mean(values[:count][-window:]) for count in played]
    assert recent_mean(np.array(values), played, window) == pytest.approx(literal)
