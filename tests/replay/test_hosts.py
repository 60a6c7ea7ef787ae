import pytest
import redis
from hypothesis import given
from hypothesis import strategies as st

from mikiri_core.chunk import ChunkCodec, WeightsVersion
from mikiri_core.config.run import ReplayConfig
from mikiri_core.errors import MikiriError
from mikiri_replay import hosts, invites, run_state
from mikiri_replay.hosts import HostHeartbeat
from mikiri_replay.invites import Invite
from mikiri_replay.redis_store import RedisStore
from mikiri_replay.replay import Replay
from mikiri_replay.run_state import publish_weights, weights_other_than
from mikiri_replay.store import Refused
from mikiri_replay.streams import Producer
from tests.makers import MANIFEST, SPEC, make_chunk

BEAT = HostHeartbeat(
    name="desk", doing="fighting", rate=10, ticks=9, missed=0, latency_ms=9, readings={"hp": None},
    action=None, link="up", spooled=0, weights=1,
)  # fmt: skip


def guest_of(store, url, name="desk"):
    invite = Invite.parse(f" {invites.invite(store, url, name)}\r\n")
    assert (invite.run_id, invite.name) == (store.run_id, name)
    return RedisStore(invite.url, invite.run_id)


def test_an_invite_writes_its_streams_and_reads_weights(store, redis_url):
    run_state.announce(store, MANIFEST)
    run_state.update(store, "{}", store.run_id)
    publish_weights(store, WeightsVersion(1, 1), b"weights")
    guest = guest_of(store, redis_url)
    assert run_state.read_manifest(guest) == MANIFEST
    assert weights_other_than(guest, None) == b"weights"
    Producer(guest, "desk:1", guest=True).write({1: ChunkCodec(SPEC).encode(make_chunk())})
    (arrival,) = Replay(store, ChunkCodec(SPEC), ReplayConfig(), {}).read()
    assert arrival.entry[:3] == ("desk:1", 1, 32)
    assert not hosts.beat(guest, "desk", BEAT) and hosts.live_hosts(store) == [BEAT]


@pytest.mark.parametrize(
    "command",
    [
        "HSET {}weights token 1",
        "SET {}manifest x",
        "SET {}over yes",
        "GET {}status",
        "HSET {}cursors desk:1 9",
        "HGET {}guests desk",
        "SADD {}streams x:1",
        "SADD {}streams:desk2 x:1",
        "SET {}host:desk2 x",
        "XADD {}stream:desk2:1 * chunk x",
        "XREVRANGE {}stream:actor-0:1 + -",
        "XTRIM {}stream:actor-0:1 MAXLEN 0",
        "DEL {}stream:desk:1",
        "HGET mikiri:other:weights data",
        "KEYS *",
        "EVAL return 0",
        "CONFIG GET dir",
        "ACL LIST",
        "PUBLISH news x",
    ],
)
def test_an_invite_can_do_nothing_else(store, redis_url, command):
    client = redis.Redis.from_url(invites.invite(store, redis_url, "desk"))
    with pytest.raises(redis.exceptions.NoPermissionError):
        client.execute_command(*command.format(store.prefix).split())


def test_revoking_or_replacing_an_invite_cuts_its_host_off(store, redis_url):
    first = guest_of(store, redis_url)
    first.ping()
    second = guest_of(store, redis_url)
    second.ping()
    invites.revoke(store, "desk")
    invites.restore_invites(store)
    for guest in (first, second):
        with pytest.raises(MikiriError):  # Its open connection is closed,
            guest.ping()
        with pytest.raises(Refused):  # and it gets no new one.
            guest.ping()
    with pytest.raises(MikiriError, match="no invite"):
        invites.revoke(store, "desk")


def test_invites_outlive_a_restart_of_redis(own_redis):
    guest = guest_of(RedisStore(own_redis.url, "abc"), own_redis.url)
    own_redis.close()
    own_redis.revive()
    with pytest.raises(Refused):
        guest.ping()
    invites.restore_invites(RedisStore(own_redis.url, "abc"))
    guest.ping()


@pytest.mark.parametrize("name", ["", "*", "a b", "a:b", "x) (+@all", "actor-0", "x" * 33])
def test_a_name_that_could_widen_an_invite_is_refused(store, redis_url, name):
    with pytest.raises(MikiriError, match="name"):
        invites.invite(store, redis_url, name)


def test_an_invite_that_was_cut_short_is_named_as_such(store, redis_url):
    with pytest.raises(MikiriError, match="not a whole invite"):
        Invite.parse(invites.invite(store, redis_url, "desk")[:50])


@given(st.integers(0, 100), st.integers(0, 8), st.text(max_size=8) | st.text(":/?#@[]%=&0a"))
def test_a_mangled_invite_opens_or_is_refused_without_its_password(at, cut, insert):
    whole = f"redis://c0ffee.desk:{'ab' * 24}@192.0.2.1:6379/0"
    try:
        invite = Invite.parse(whole[:at] + insert + whole[at + cut :])
        said = RedisStore(invite.url, invite.run_id).address  # This opens no socket.
    except MikiriError as error:
        said = str(error)
    assert "abababab" not in said


def test_a_beat_with_terminal_codes_is_ignored(store, redis_url):
    guest = guest_of(store, redis_url)
    hosts.beat(guest, "desk", BEAT.model_copy(update={"doing": "\x1b[2J"}))
    assert hosts.live_hosts(store) == []
