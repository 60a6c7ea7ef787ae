"""The supervisor's side of the store: it posts the status, hears hosts, and restores lost keys."""

import logging
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress

from mikiri_cluster.awake import awake_s
from mikiri_cluster.run_folder.status import RATE_WINDOW_S, Player, Status
from mikiri_cluster.workers.pool import ActorReport, WorkerFactory
from mikiri_core.chunk import WeightsVersion
from mikiri_core.errors import MikiriError
from mikiri_replay import hosts, invites, run_state
from mikiri_replay.hosts import Film, HostHeartbeat
from mikiri_replay.quota import Quota
from mikiri_replay.redis_store import RedisStore
from mikiri_replay.run_state import stored_version
from mikiri_replay.store import ReplayDown, Store
from mikiri_replay.streams import stream_names


class ActorRegistry:
    def __init__(self, store: Store) -> None:
        self.hosts: list[HostHeartbeat] = []
        self.guests: dict[str, str] = {}
        self._store = store
        self._newest: WeightsVersion | None = None
        self._last_beats: dict[str, tuple[HostHeartbeat, float]] = {}
        self._counts: dict[int, deque[tuple[float, int]]] = defaultdict(deque)

    def listen(self) -> None:
        """While Redis is down, what was last heard stands."""
        self._newest = stored_version(self._store)
        self.guests = hosts.guests(self._store)
        heard = hosts.last_beats(self._store, self.guests)
        self.hosts = [heartbeat for heartbeat, _ in heard]
        self._last_beats |= {
            heartbeat.name: (heartbeat, awake_s() - age_s) for heartbeat, age_s in heard
        }

    def players(self, actors: Sequence[ActorReport]) -> list[Player]:
        for gone in self._counts.keys() - {actor.start for actor in actors}:
            del self._counts[gone]
        live = {heartbeat.name for heartbeat in self.hosts}
        names = sorted(name for name, invite in self.guests.items() if invite or name in live)
        return [*map(self._actor, actors), *(self._host(name, name in live) for name in names)]

    def _actor(self, actor: ActorReport) -> Player:
        player = Player(name=actor.name, state=actor.state, where=actor.where, games=0)
        if not actor.progress:
            return player
        now, counts, weights = awake_s(), self._counts[actor.start], actor.progress.weights
        counts.append((now, actor.progress.steps))
        while len(counts) > 2 and now - counts[0][0] > RATE_WINDOW_S:
            counts.popleft()
        then, steps_then = counts[0]
        player.games = actor.progress.envs
        player.steps_per_s = (actor.progress.steps - steps_then) / (now - then) if now > then else 0
        player.heard_s = now - actor.heard_at
        if weights and self._newest and weights.learner_start == self._newest.learner_start:
            player.weight_lag = self._lag(weights.number)
        return player

    def _host(self, name: str, is_live: bool) -> Player:
        if name not in self._last_beats:
            return Player(name=name, state="silent", where="", games=0)
        heartbeat, heard_at = self._last_beats[name]
        return Player(
            name=name,
            state="playing" if is_live else "silent",
            where=heartbeat.where,
            games=int(is_live),
            steps_per_s=heartbeat.rate if is_live else 0,
            weight_lag=self._lag(heartbeat.weights),
            heard_s=awake_s() - heard_at,
        )

    def _lag(self, number: int) -> int | None:
        newest = self._newest.number if self._newest else 0
        return newest - number if 0 < number <= newest else None


log = logging.getLogger("mikiri")


class RunChannel:
    def __init__(self, factory: WorkerFactory, owner: str) -> None:
        self.store = factory.store()
        self.outage: ReplayDown | None = None
        # Only Redis has guests whom it must keep in bounds.
        self._redis = self.store if isinstance(self.store, RedisStore) else None
        self.quota = self._redis and Quota(self._redis, factory.config.replay)
        self._manifest = factory.manifest
        self._owner = owner
        self._registry = ActorRegistry(self.store)
        self._restored_in: str | None = None

    def refuse_a_live_copy(self) -> None:
        if run_state.owner(self.store) not in (None, self._owner):
            raise MikiriError(
                f"A copy of this run is live on Redis at {self.store.address}, and they would"
                " share keys. Stop that one, or give another --redis."
            )

    def warn_of_a_lost_replay(self, status: Status) -> None:
        if status.replay_steps and not stream_names(self.store):
            log.warning(f"{self.store.address} has none of the run's replay, which starts empty.")

    def exchange(self, status: Status, actors: Sequence[ActorReport]) -> str | None:
        """Lists the players in `status` and posts it. Returns what `mikiri scale` has asked for."""
        request = None
        try:
            # This goes first: until a host that has filled Redis is cut off, no write works.
            invited = [name for name, invite in hosts.guests(self.store).items() if invite]
            for news in self.quota.enforce(invited, status.replay_bytes) if self.quota else ():
                log.warning(news)
            self._restore()
            self._registry.listen()
            request = run_state.take_request(self.store)
            self._list_players(status, actors)
            run_state.update(self.store, status.model_dump_json(), self._owner)
        except ReplayDown as error:
            if not self.outage:
                log.warning(f"{error} The run waits for it.")
            self.outage = error
            self._list_players(status, actors)
        else:
            self.outage = None
        return request

    def take_films(self) -> list[Film]:
        with suppress(ReplayDown):
            films = (hosts.take_film(self.store, name) for name in self._registry.guests)
            return [film for film in films if film]
        return []

    def sign_off(self, status: Status) -> None:
        with suppress(ReplayDown):
            run_state.update(self.store, status.model_dump_json(), None)
        self.store.close()

    def _list_players(self, status: Status, actors: Sequence[ActorReport]) -> None:
        status.hosts, status.players = self._registry.hosts, self._registry.players(actors)

    def _restore(self) -> None:
        """A Redis that restarts forgets its users, and everything if it keeps no file."""
        life = self.store.life()
        if life != self._restored_in or not run_state.is_announced(self.store):
            if self._redis:
                invites.restore_invites(self._redis, self._registry.guests)
                self._redis.list_the_run()
            hosts.set_over(self.store, False)
            run_state.announce(self.store, self._manifest)
            self._restored_in = life
