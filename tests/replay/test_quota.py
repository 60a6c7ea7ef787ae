import pytest

from mikiri_core.chunk import ChunkCodec
from mikiri_core.config.run import ReplayConfig
from mikiri_replay import hosts, invites
from mikiri_replay.quota import MOST_BAD_BYTES, Quota
from mikiri_replay.redis_store import RedisStore
from mikiri_replay.store import Refused
from mikiri_replay.streams import MOST_HOST_STREAMS, Producer, stream_names
from tests.makers import SPEC, make_chunk
from tests.replay.test_hosts import guest_of
from tests.replay.test_replay import open_replay

CHUNK = ChunkCodec(SPEC).encode(make_chunk(2))


def many_streams(guest, client):
    for start in range(2, MOST_HOST_STREAMS + 3):
        Producer(guest, f"desk:{start}", guest=True).write({1: CHUNK})


def large_streams_that_it_does_not_list(guest, client):
    for start in range(2, 16):
        client.xadd(guest.stream(f"desk:{start}"), {"chunk": bytes(10_000_000)})


def a_large_report(guest, client):
    client.set(guest.host("desk"), bytes(140_000_000))


@pytest.mark.parametrize(
    "misdeed", [many_streams, large_streams_that_it_does_not_list, a_large_report]
)
def test_a_host_past_a_bound_is_cut_off_and_what_was_read_stays(own_redis, misdeed):
    store = RedisStore(own_redis.url, "abc")
    guest, other = guest_of(store, store.url), guest_of(store, store.url, "desk2")
    for name, each in (("desk", guest), ("desk2", other)):
        Producer(each, f"{name}:1", guest=True).write({1: CHUNK})
    open_replay(store).read()
    cap = ReplayConfig(megabytes=1)
    assert not list(Quota(store, cap).enforce(["desk", "desk2"], 0))

    with guest.talk() as client:
        misdeed(guest, client)
    with store.talk() as client:
        client.config_set("maxmemory", 3_000_000 if misdeed is not many_streams else 0)
        (news,) = Quota(store, cap).enforce(["desk", "desk2"], 0)
        assert '"desk" is cut off' in news and client.info("memory")["used_memory"] < 3_000_000
    invites.restore_invites(store)
    with pytest.raises(Refused):
        RedisStore(guest.url, "abc").ping()
    other.ping()
    assert stream_names(store) == ["desk2:1", "desk:1"]


def test_a_host_that_sends_much_rubbish_is_cut_off(store, redis_url):
    guest_of(store, redis_url)
    quota = Quota(store, ReplayConfig())
    quota.bad_bytes["desk"] = MOST_BAD_BYTES + 1
    (news,) = quota.enforce(["desk"], 0)
    assert "bad chunks" in news and hosts.guests(store) == {"desk": ""}


def test_the_learner_reads_neither_strange_names_nor_too_many(store, redis_url):
    guest = guest_of(store, redis_url)
    with guest.talk() as client:
        client.sadd(guest.guest_streams("desk"), "desk:1", "desk:\x1b[2J", "actor-0:1", b"\xff")
        assert stream_names(store) == ["desk:1"]
        client.sadd(guest.guest_streams("desk"), *(f"desk:{n}" for n in range(MOST_HOST_STREAMS)))
        assert stream_names(store) == []
