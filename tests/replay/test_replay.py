import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikiri_core.chunk import ChunkCodec, WeightsVersion
from mikiri_core.config.run import ReplayConfig
from mikiri_core.errors import MikiriError
from mikiri_replay import hosts, run_state
from mikiri_replay.index import Entry, Index
from mikiri_replay.opening import open_store
from mikiri_replay.redis_store import RedisStore, Server
from mikiri_replay.replay import KEPT_CURSORS, Replay
from mikiri_replay.run_state import publish_weights, weights_other_than
from mikiri_replay.sqlite_store import SqliteStore
from mikiri_replay.store import Refused, ReplayDown, stream_name
from mikiri_replay.streams import Producer, copy_streams, stream_names
from tests.makers import SPEC, make_chunk

RNG = np.random.default_rng(0)
FIRST, SECOND = stream_name("actor", 9), stream_name("actor", 10)


on_redis = pytest.mark.parametrize("store", ["redis"], indirect=True)


@pytest.fixture(params=["redis", "sqlite"])
def store(request, store, tmp_path):
    if request.param == "redis":
        yield store
    else:
        with closing(SqliteStore(tmp_path / "隻狼 replay.sqlite", "run")) as embedded:
            yield embedded


def write(store, stream, numbers, steps=10, first_seed=0):
    chunks = {number: make_chunk(steps, seed=first_seed + number) for number in numbers}
    encode = ChunkCodec(SPEC).encode
    return Producer(store, stream).write({n: encode(chunk) for n, chunk in chunks.items()})


def open_replay(store, cursors=(), **cap):
    return Replay(store, ChunkCodec(SPEC), ReplayConfig(**cap), dict(cursors))


def stored(store, stream):
    return [each.number for each in store.page({stream: 0}, 1000, 1 << 30)]


def sampled(replay, count=300):
    drawn = replay.index.draw(count, RNG)
    chunks = dict(replay.fetch(dict(drawn)))
    return Counter(chunks[place].weights.number for place, _ in drawn if place in chunks)


def test_a_retried_write_adds_nothing_twice_even_after_a_trim(store):
    replay = open_replay(store, steps=10)
    write(store, FIRST, [1, 2])
    assert len(replay.read()) == 2
    replay.trim(replay.cursors)
    assert write(store, FIRST, [1, 2, 3]) == 2
    assert [arrival.entry.number for arrival in replay.read()] == [3]


def test_sampling_is_uniform_over_streams_of_any_length(store):
    write(store, "a:1", [1], steps=2)
    write(store, "b:1", range(2, 5))
    replay = open_replay(store)
    replay.read()
    counts = sampled(replay, 2000)
    assert [counts[number] for number in range(1, 5)] == pytest.approx([500] * 4, abs=70)


def test_the_oldest_chunks_go_but_not_before_their_count_is_saved(store):
    write(store, FIRST, range(1, 9))
    replay = open_replay(store, steps=30)
    replay.read()
    assert sampled(replay).keys() == {6, 7, 8}
    replay.trim({FIRST: 2})
    assert stored(store, FIRST) == [3, 4, 5, 6, 7, 8]
    replay.trim({FIRST: 8})
    assert stored(store, FIRST) == [6, 7, 8]


def test_an_emptied_stream_goes_once_its_producer_has_a_newer_one(store):
    replay = open_replay(store, steps=10)
    for stream in (FIRST, SECOND, "other:1"):
        write(store, stream, [1])
        replay.read()
    replay.trim(dict(replay.cursors))
    assert stream_names(store) == sorted(store.fields(store.cursors)) == [SECOND, "other:1"]
    write(store, FIRST, [1])  # As after a power cut that undid the deletion.
    assert open_replay(store, replay.cursors).read() == []


def test_a_stream_on_another_server_keeps_its_cursor_and_such_cursors_are_bounded(store):
    elsewhere = {stream_name("actor", start): 7 for start in range(KEPT_CURSORS + 1)}
    write(store, newest := stream_name("actor", 9999), [1])
    replay = open_replay(store, elsewhere)
    replay.read()
    replay.trim(replay.cursors)
    del elsewhere[stream_name("actor", 0)]
    assert replay.cursors == elsewhere | {newest: 1}


def test_a_reopened_replay_keeps_the_newest_chunks_of_all_streams(store):
    write(store, "late:1", range(1, 4), first_seed=1000)
    write(store, "long:1", range(1, 301), steps=1)
    replay = open_replay(store, {"late:1": 2, "long:1": 300}, steps=32)
    assert [arrival.entry[:2] for arrival in replay.read()] == [("late:1", 3)]
    assert sampled(replay).keys() == {299, 300, 1001, 1002, 1003}


def test_chunks_that_the_store_has_lost_leave_the_index(store):
    write(store, FIRST, range(1, 5))
    replay = open_replay(store)
    replay.read()
    store.trim(FIRST, 2)
    assert sampled(replay).keys() == {3, 4} and replay.index.steps == 20
    store.delete_stream(FIRST)
    assert not sampled(replay) and not replay.index.steps


def test_prioritised_chunks_are_drawn_in_proportion_and_new_ones_as_the_highest(store):
    write(store, FIRST, range(1, 8))
    replay = open_replay(store, steps=40, priority=0.5)
    replay.read()
    replay.index.note_errors([3, 4, 5, 6], np.array([100.0, 1, 4, 9]))
    write(store, FIRST, [8])
    replay.read()
    counts = sampled(replay, 3200)
    assert [counts[n] for n in range(4, 9)] == pytest.approx([0, 200, 400, 600, 2000], abs=80)


@given(st.lists(st.integers(0, 32), min_size=1, max_size=200))
def test_priorities_follow_the_index_as_it_grows_and_evicts(lengths):
    index = Index(ReplayConfig(steps=150, priority=1))
    for place, steps in enumerate(lengths):
        index.add(Entry("s", place, steps, 1))
        if steps:
            index.note_errors([place], np.array([place + 1.0]))
    kept = [place for place, _ in index.at(range(200))]
    assert index.priorities.of(kept) == pytest.approx(np.array(kept) + 1, abs=0.01)
    assert len(index.draw(20, RNG)) == (20 if kept else 0)


@pytest.mark.parametrize(
    ("entry_id", "fields", "problem"),
    [
        ("2-0", {"chunk": bytes(5_000_000)}, "5,000,005 bytes are not one chunk"),
        ("2-0", {"chunk": b"", "more": b""}, "are not one chunk"),
        ("1-1", {"chunk": ChunkCodec(SPEC).encode(make_chunk())}, "not a sequence number"),
        (f"{2**64 - 1}-{2**64 - 1}", {"chunk": b"x"}, "not a sequence number"),
    ],
    ids=["oversized", "two fields", "half an id", "the last id"],
)
@on_redis
def test_a_strange_entry_is_reported_once_and_harms_no_other(store, entry_id, fields, problem):
    write(store, FIRST, [1])
    with store.talk() as client:
        client.xadd(store.stream(FIRST), fields, id=entry_id)
    replay = open_replay(store, steps=20)
    good, bad = replay.read()
    assert (good.problem, bad.entry.steps) == (None, 0) and problem in bad.problem
    assert sampled(replay).keys() == {1}
    write(store, "other:1", range(5, 9))
    assert len(replay.read()) == 4
    replay.trim(replay.cursors)
    assert stored(store, "other:1") == [7, 8]


def test_the_replay_shrinks_to_let_a_full_redis_take_chunks_again(own_redis):
    store = RedisStore(own_redis.url, "run")
    write(store, FIRST, range(1, 301))
    replay = open_replay(store)
    while replay.read():
        pass
    with store.talk() as client:
        client.config_set("maxmemory", int(0.9 * client.info("memory")["used_memory"]))
    with pytest.raises(ReplayDown):
        write(store, FIRST, [301])
    replay.trim(replay.cursors)
    write(store, FIRST, [301])
    assert len(replay.read()) == 1 and 500 < replay.index.steps < 2500


def test_other_data_in_a_shared_redis_does_not_erase_a_small_replay(own_redis):
    store = RedisStore(own_redis.url, "run")
    write(store, FIRST, range(1, 101))
    replay = open_replay(store)
    replay.read()
    with store.talk() as client:
        client.set("theirs", bytes(40_000_000))
        for share in (0.85, 1.05):
            client.config_set("maxmemory", int(client.info("memory")["used_memory"] / share))
            replay.trim(replay.cursors)
            assert len(stored(store, FIRST)) == 100


@on_redis
def test_two_runs_share_a_redis_and_nothing_else(store, redis_url):
    write(store, FIRST, [1])
    publish_weights(store, WeightsVersion(1, 1), b"ours")
    other = RedisStore(redis_url, "other")
    assert open_replay(other).read() == [] and weights_other_than(other, None) is None


@given(st.lists(st.tuples(st.integers(0, 32), st.integers(1, 500)), min_size=1, max_size=60))
def test_the_index_holds_the_longest_tail_within_both_caps(sizes):
    index = Index(ReplayConfig(steps=100, megabytes=0.002))
    entries = [Entry("s", number, steps, size) for number, (steps, size) in enumerate(sizes)]
    evicted = [gone for entry in entries for gone in index.add(entry)]
    kept = entries[len(evicted) :]
    assert evicted == entries[: len(evicted)]
    assert index.steps == sum(entry.steps for entry in kept) <= 100
    assert index.bytes == sum(entry.size for entry in kept) <= 2000
    if evicted:
        assert index.steps + evicted[-1].steps > 100 or index.bytes + evicted[-1].size > 2000


def test_weights_are_fetched_when_their_token_differs_even_if_it_is_older(store):
    publish_weights(store, WeightsVersion(1, 5), b"five")
    assert weights_other_than(store, WeightsVersion(1, 5)) is None
    assert weights_other_than(store, WeightsVersion(2, 9)) == b"five"


def test_chunks_outlive_redis_and_weights_do_not(own_redis):
    store = RedisStore(own_redis.url, "run")
    write(store, FIRST, [1, 2])
    publish_weights(store, WeightsVersion(1, 1), b"weights")
    own_redis.close()
    own_redis.revive()
    assert stored(RedisStore(own_redis.url, "run"), FIRST) == [1, 2]
    assert weights_other_than(RedisStore(own_redis.url, "run"), None) is None


def test_a_full_redis_takes_none_of_a_write_and_all_of_its_retry(own_redis):
    store = RedisStore(own_redis.url, "run")
    with store.talk() as client:
        client.config_set("maxmemory", 1)
        with pytest.raises(ReplayDown, match="maxmemory"):
            write(store, FIRST, [1, 2])
        client.config_set("maxmemory", 0)
    write(store, FIRST, [1, 2])
    assert stored(store, FIRST) == [1, 2]


def test_our_redis_needs_its_password_and_errors_never_show_one(redis_url):
    address = redis_url.rpartition("@")[2]
    for url in (f"redis://{address}", f"redis://:hunter2@{address}"):
        with pytest.raises(Refused) as refusal:
            Server(url).ping()
        assert "hunter2" not in str(refusal.value)
    with pytest.raises(MikiriError, match="not a Redis URL"):
        Server("localhost:6379")


def test_an_oversized_chunk_comes_back_as_its_size(store):
    Producer(store, FIRST).write({1: bytes(5_000_000)})
    (bad,) = open_replay(store).read()
    assert "bytes are not one chunk" in bad.problem and bad.entry.size >= 5_000_000


def test_producers_that_write_at_once_are_each_read_whole_and_told_how_far(store):
    def produce(name):
        with closing(open_store(store.url, store.run_id)) as own:
            for number in range(1, 21):
                write(own, f"{name}:1", [number], steps=2)

    replay, arrivals = open_replay(store), []
    with ThreadPoolExecutor() as threads:
        writing = [threads.submit(produce, name) for name in "abc"]
        while not all(each.done() for each in writing):
            arrivals += replay.read()
    arrivals += replay.read()
    assert sorted(each.entry[:2] for each in arrivals) == [
        (f"{name}:1", number) for name in "abc" for number in range(1, 21)
    ]
    write(store, "a:1", [21, 22])
    assert Producer(store, "a:1").unread() == 2


def test_a_request_is_taken_once_and_a_value_expires(store):
    run_state.ask_for_actors(store, 3)
    assert [run_state.take_request(store) for _ in range(2)] == ["3", None]
    store.put(store.alive, "me", 1)
    assert store.peek(store.alive, 1) == (b"m", pytest.approx(0.5, abs=0.5))
    time.sleep(1.05)
    assert run_state.owner(store) is None and not store.peek(store.alive, 1)[0]


def test_a_film_is_taken_once_and_only_if_it_is_an_mp4_within_the_limit(store):
    start = b"\0\0\0\x20ftyp"
    for mp4, is_taken in (start, True), (b"<html>  ", False), (start + bytes(8 << 20), False):
        hosts.post_film(store, "desk", film := hosts.Film(2.5, mp4))
        assert hosts.take_film(store, "desk") == (film if is_taken else None)
        assert store.get(store.film("desk")) is None


def test_a_copy_of_the_streams_can_be_repeated(store, tmp_path):
    with closing(SqliteStore(tmp_path / "other.sqlite", "run")) as source:
        write(source, FIRST, range(5, 150), steps=1)
        for _ in range(2):
            copy_streams(source, store)
    assert stored(store, FIRST) == list(range(5, 150))


def test_a_full_or_damaged_database_is_named(tmp_path):
    with closing(SqliteStore(path := tmp_path / "replay.sqlite", "run")) as store:
        write(store, FIRST, [1])
        store._rows("PRAGMA max_page_count = 1")
        with pytest.raises(ReplayDown, match="No space left"):
            write(store, FIRST, [2, 3])
        assert stored(store, FIRST) == [1]
    path.write_bytes(b"junk" * 1000)
    with pytest.raises(MikiriError, match="is damaged"):
        store.ping()
