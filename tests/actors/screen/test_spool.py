import pytest

from mikiri_actors.screen.host import spool as module
from mikiri_actors.screen.host.spool import Spool
from mikiri_core.errors import MikiriError


def test_a_new_start_sends_what_the_last_left_first_even_if_the_clock_went_back(tmp_path):
    first = Spool(tmp_path, start=500)
    for chunk in (b"a", b"b", b"c"):
        first.add(chunk)
    first.remove(500, [1])

    second = Spool(tmp_path, start=400)
    second.add(b"d")
    assert second.oldest(10) == (500, {2: b"b", 3: b"c"})
    second.remove(500, [2, 3])
    assert second.oldest(10) == (501, {1: b"d"})
    second.remove(501, [1])
    assert not second and not list(tmp_path.iterdir())


def test_a_full_spool_stops_play_and_keeps_everything(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES", 5)
    spool = Spool(tmp_path, start=1)
    spool.add(b"1234")
    with pytest.raises(MikiriError, match="full"):
        spool.add(b"56")
    assert Spool(tmp_path, start=2).oldest(10) == (1, {1: b"1234", 2: b"56"})
