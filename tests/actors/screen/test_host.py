"""The host, on a real window and a real Redis."""

import os
import signal
from contextlib import ExitStack, closing

import cv2
import pytest

from mikiri_actors.screen.host import link as host_link
from mikiri_actors.screen.host.host import Host
from mikiri_core.chunk import ChunkCodec, WeightsVersion
from mikiri_core.config.run import NetworkConfig, ReplayConfig
from mikiri_core.errors import MikiriError, Stopped
from mikiri_core.policy import Policy
from mikiri_core.spec import Manifest
from mikiri_learner.algorithms import make_policy
from mikiri_replay import hosts, invites, run_state
from mikiri_replay.redis_store import RedisStore
from mikiri_replay.replay import Replay
from mikiri_replay.run_state import publish_weights
from tests.actors.screen.easel import DEATH, easel_profile, paint
from tests.actors.screen.remote import wait_for
from tests.makers import make_network, packed
from tests.waiting import wait_until

pytestmark = pytest.mark.parametrize("start_remote", ["x11"], indirect=True)

RATE = 20
SPEC = easel_profile(rate=RATE).spec(36, False, 2)
MANIFEST = Manifest(run_id="abc", algo="dqn", spec=SPEC, network=NetworkConfig(hidden=8))
ALWAYS_DOWN = {"actions": {"wait": {"keys": ["w"]}, "tap": {"keys": ["w", "j"]}}}


class Run:
    """The cluster's side, without a learner."""

    def __init__(self, redis, home, cleanup):
        self.redis, self.home, self._cleanup = redis, home, cleanup
        self.store = RedisStore(redis.url, "abc")
        self.invite = invites.invite(self.store, redis.url, "desk")
        run_state.announce(self.store, MANIFEST)
        run_state.update(self.store, "{}", self.store.run_id)
        self.publish(1)

    def publish(self, number):
        version = WeightsVersion(1, number)
        publish_weights(self.store, version, packed(make_network(MANIFEST), 1.0, version))

    def join(self, dry_run=False, **changes):
        profile, guest = easel_profile(**{"rate": RATE} | changes), RedisStore(self.invite, "abc")
        return self._cleanup.enter_context(
            closing(Host(profile, guest, "desk", self.home, make_policy, dry_run))
        )

    def entries(self):
        replay = Replay(RedisStore(self.redis.url, "abc"), ChunkCodec(SPEC), ReplayConfig(), {})
        return [arrival.entry for arrival in replay.read()]

    def kill_redis(self):
        os.kill(self.redis.pid, signal.SIGKILL)

    def revive_redis(self):
        self.redis.revive()
        self.store = RedisStore(self.redis.url, "abc")
        invites.restore_invites(self.store)


@pytest.fixture
def run(stage, own_redis, tmp_path):
    paint(stage)
    with ExitStack() as cleanup:
        yield Run(own_redis, tmp_path / "home", cleanup)


@pytest.fixture
def steps_played(monkeypatch):
    """Counts steps as they leave the acting loop."""
    counts, send = [], host_link.HostLink.send

    def counting_send(link, chunks):
        counts.extend(map(len, chunks))
        send(link, chunks)

    monkeypatch.setattr(host_link.HostLink, "send", counting_send)
    return counts


def play_until(host, condition, limit_s=90):
    wait_until(lambda: host.step() and condition(), limit_s)


@pytest.mark.parametrize("seconds", [6, pytest.param(60, marks=pytest.mark.long)])
def test_a_time_without_redis_loses_and_doubles_no_step(run, steps_played, seconds):
    host = run.join()
    play_until(host, lambda: steps_played and run.entries())
    run.kill_redis()
    end = host.beat().ticks + seconds * RATE
    play_until(host, lambda: host.beat().ticks >= end)
    assert host.beat().link == "down" and host.beat().spooled > seconds / 3

    run.revive_redis()
    run.publish(2)
    play_until(host, lambda: (host.beat().weights, host.beat().spooled) == (2, 0))
    host.close()
    assert [entry.steps for entry in run.entries()] == steps_played
    assert not list(run.home.rglob("*.chunk"))


def test_what_a_host_could_not_send_is_sent_by_its_next_start(run, steps_played):
    host = run.join()
    play_until(host, lambda: host.beat().weights)
    run.kill_redis()
    play_until(host, lambda: host.beat().spooled)
    host.close()
    run.revive_redis()
    run.join().close()
    assert steps_played and [entry.steps for entry in run.entries()] == steps_played


def test_another_spec_or_a_second_host_is_refused_before_any_key(stage, run):
    with pytest.raises(MikiriError, match=r"its tick_s is 0\.1, not 0\.05"):
        run.join(rate=10)
    run.join()
    with pytest.raises(MikiriError, match="already running"):
        run.join()
    assert stage("log") == []


def test_an_exception_releases_every_key(stage, run, monkeypatch):
    host = run.join(**ALWAYS_DOWN)
    play_until(host, lambda: "+w" in stage("log"))
    monkeypatch.setattr(Policy, "act", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        play_until(host, lambda: False)
    wait_for(stage, "sum(1 if event[0] == '+' else -1 for event in log)", 0)


def test_a_failing_reset_stops_the_host_and_saves_a_screenshot(stage, run):
    paint(stage, DEATH, None, None)
    host = run.join(endings={"death": {"reset": [{"keys": ["e"]}]}}, fight={"ready_s": 0.1})
    with pytest.raises(MikiriError, match="failed 3 times") as failure:
        play_until(host, lambda: False)
    (path,) = run.home.glob("*.png")
    assert str(path) in str(failure.value)
    assert cv2.imread(str(path))[100, 100].tolist() == [0, 0, 0x80]


def test_a_revoked_invite_stops_a_playing_host(run, monkeypatch):
    monkeypatch.setattr(host_link, "REFUSED_PATIENCE_S", 1)
    host = run.join()
    play_until(host, lambda: host.beat().ticks)
    invites.revoke(run.store, "desk")
    with pytest.raises(MikiriError, match="revoked"):
        play_until(host, lambda: False)


def test_a_dry_run_sends_nothing_and_any_host_stops_when_the_run_is_over(run, steps_played):
    host = run.join(dry_run=True)
    play_until(host, lambda: steps_played)
    hosts.set_over(run.store, True)
    with pytest.raises(Stopped, match="budget"):
        play_until(host, lambda: False)
    assert run.entries() == [] and hosts.live_hosts(run.store) == []
