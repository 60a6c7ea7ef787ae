from mikiri_cluster.run_folder.episodes import append_rows, keep_counted_rows
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.chunk import Episode
from mikiri_core.tensors import pack, unpack
from mikiri_learner.messages import FinishedEpisode
from tests.command import episodes


def games(*scores, actor="actor-0", cause="terminal"):
    return [FinishedEpisode(10, actor, Episode(score, 10, cause)) for score in scores]


def test_rows_after_the_last_commit_go_and_so_does_a_torn_one(tmp_path):
    path = tmp_path / "episodes.csv"
    keep_counted_rows(path, 0)
    append_rows(path, games(1, -2.5, 3), 1.0)
    path.write_bytes(path.read_bytes() + b"2.0,4")
    keep_counted_rows(path, 2)
    append_rows(path, games(1234567), 2.0)
    assert [row["score"] for row in episodes(tmp_path)] == ["1", "-2.5", "1234567"]


def test_a_file_that_a_spreadsheet_has_saved_loses_no_row(tmp_path):
    path = tmp_path / "episodes.csv"
    keep_counted_rows(path, 0)
    append_rows(path, games(1, 2), 1.0)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().strip().replace(b"\n", b"\r\n"))
    keep_counted_rows(path, 2)
    append_rows(path, games(3), 2.0)
    assert [row["score"] for row in episodes(tmp_path)] == ["1", "2", "3"]


def test_a_producers_text_stays_text_on_one_line(tmp_path):
    keep_counted_rows(tmp_path / "episodes.csv", 0)
    append_rows(tmp_path / "episodes.csv", games(1, actor="=1+1", cause='死,\n"x"'), 1.0)
    (row,) = episodes(tmp_path)
    assert (row["actor"], row["end"]) == ("'=1+1", '死, "x"')


def test_only_the_newest_checkpoints_are_kept(tmp_path):
    folder = RunFolder(tmp_path)
    for steps in (5, 40, 300, 2000):
        folder.save_checkpoint(pack({"steps": steps}), steps)
    assert sorted(int(path.stem) for path in (tmp_path / "checkpoints").iterdir()) == [
        40,
        300,
        2000,
    ]
    assert unpack(folder.checkpoint())["steps"] == 2000
