import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikiri.reports.curves import Episodes, recent_mean, winning_endings
from mikiri_core.errors import MikiriError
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


def test_a_rewarded_ending_wins_and_a_game_with_none_has_no_win_rate(tmp_path):
    def wins(ends, **weights):
        config = make_config(env={"id": "game:x"}, learner={"reward_weights": weights})
        spec = SPEC.model_copy(update={"reward_terms": tuple(weights)})
        folder = made_run(tmp_path / "-".join(weights), [0] * len(ends), ends)
        return winning_endings(config, spec, Episodes(folder.episodes))

    assert wins(["goal", "fall"], goal=1, fall=-1) == {"goal"}
    assert wins(["death"], victory=1, death=-1) == {"victory"}
    assert wins(["death"], score=1, time=0.1, death=-1) == set()


@given(st.lists(st.integers(-99, 99), min_size=1), st.integers(1, 9), st.sets(st.integers(0, 9)))
def test_recent_means_equal_literal_ones_and_reach_across_no_break(values, window, breaks):
    played = np.arange(1, len(values) + 1)
    since = [max(each for each in {0, *breaks} if each < count) for count in played]
    literal = [
        np.mean(values[first:count][-window:]) for first, count in zip(since, played, strict=True)
    ]
    assert recent_mean(np.array(values), played, window, sorted(breaks)) == pytest.approx(literal)
