"""A game host: the acting loop on a real game, with its safety and its link."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import cv2
from filelock import FileLock, Timeout

from mikiri_actors.actor import Actor
from mikiri_actors.game.host_link import HostLink
from mikiri_actors.game.profile import Profile
from mikiri_actors.game.reset import Stuck
from mikiri_actors.game.screen_game import open_game
from mikiri_actors.game.spool import Spool
from mikiri_core.errors import MikiriError, Stopped
from mikiri_core.policy import Policy
from mikiri_replay import board
from mikiri_replay.hosts import HostBeat
from mikiri_replay.store import Store

# How long another thread may keep the interpreter from a tick that is due.
_SWITCH_INTERVAL_S = 0.0005
_WAIT_S = 0.05


class Host:
    def __init__(
        self, profile: Profile, store: Store, name: str, home: Path, dry_run: bool = False
    ) -> None:
        """Everything that can refuse this host does so here, before any key can go down."""
        manifest = board.read_manifest(store)
        size, _, channels = manifest.contract.frame
        contract = profile.contract(size, channels == 3, manifest.contract.stack)
        manifest.admit(contract, f'The profile "{profile.name}"')

        self._name, self._home = name, home
        self._action_names = list(profile.actions)
        self._policy = Policy(manifest, "fp32", seed=time.time_ns())
        self._policy.warm_up()
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        with ExitStack() as parts:
            folder = home / "spool" / store.run_id / name
            parts.enter_context(_only_host(folder, name))
            self._game = parts.enter_context(open_game(profile, contract, dry_run))
            spool = None if dry_run else Spool(folder, start=time.time_ns() // 1_000_000)
            self._link = HostLink(store, name, contract, spool)
            self._actor = parts.enter_context(closing(Actor(self._game, self._policy, self._link)))
            self._link.start(self.beat)
            self._parts = parts.pop_all()

    def step(self) -> bool:
        """Sleeps until something is due, and does it. Whatever it raises, it has closed first."""
        try:
            if self._link.run_is_over:
                raise Stopped("The run has spent its budget.")
            if self._policy.token:
                self._game.nap()
            else:
                self._game.check_stop_key()
                time.sleep(_WAIT_S)
            self._actor.step()
        except BaseException as error:
            self.close()
            if isinstance(error, Stuck):
                raise MikiriError(f"{error} The screen is in {self._screenshot()}.") from error
            raise
        return True

    def beat(self) -> HostBeat:
        """Any thread may ask."""
        game, clock, token = self._game, self._game.clock, self._policy.token
        sight, action = game.sight, game.action
        return HostBeat(
            name=self._name,
            doing=game.doing if token else "waiting for weights",
            rate=clock.rate,
            ticks=clock.ticks,
            missed=clock.missed,
            latency_ms=1000 * clock.latency_s(99),
            readings=dict(sight.readings) if sight else {},
            action=None if action is None else self._action_names[action],
            link=self._link.state,
            spooled=self._link.spooled,
            weights=token.number if token else 0,
        )

    def close(self) -> None:
        self._parts.close()

    def _screenshot(self) -> Path:
        assert self._game.sight
        path = self._home / time.strftime("stuck-%Y%m%d-%H%M%S.png")
        # OpenCV's own writer cannot open a path that is not ASCII on Windows.
        path.write_bytes(cv2.imencode(".png", self._game.sight.picture[..., :3])[1].tobytes())
        return path


@contextmanager
def _only_host(folder: Path, name: str) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock", timeout=1)
    try:
        lock.acquire()
    except Timeout as error:
        raise MikiriError(f'The host "{name}" is already running on this machine.') from error
    try:
        yield
    finally:
        lock.release()
