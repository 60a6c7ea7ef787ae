"""Plays a real game on this machine and sends the experience to a training run."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from filelock import FileLock

from mikiri_actors.screen.actor import ScreenActor
from mikiri_actors.screen.filming import Filming
from mikiri_actors.screen.host.link import HostLink
from mikiri_actors.screen.host.spool import Spool
from mikiri_actors.screen.profile import Profile
from mikiri_core.errors import Stopped
from mikiri_core.policy import Policy
from mikiri_core.process import held
from mikiri_core.spec import Manifest
from mikiri_replay import run_state
from mikiri_replay.hosts import HostHeartbeat
from mikiri_replay.store import Store


class Host:
    def __init__(
        self,
        profile: Profile,
        store: Store,
        name: str,
        home: Path,
        make_policy: Callable[[Manifest, str, int], Policy],
        dry_run: bool = False,
    ) -> None:
        """Everything that can refuse this host does so here, before any key can go down."""
        manifest = run_state.read_manifest(store)
        profile.check_fit(manifest.spec)
        spec, policy = manifest.spec, make_policy(manifest, "fp32", time.time_ns())
        policy.warm_up()
        self._name = name
        with ExitStack() as parts:
            folder = home / "spool" / store.run_id / name
            folder.mkdir(parents=True, exist_ok=True)
            refusal = f'The host "{name}" is already running on this machine.'
            parts.enter_context(held(FileLock(folder / "lock", timeout=1), refusal))
            spool = None if dry_run else Spool(folder, start=time.time_ns() // 1_000_000)
            self._link = HostLink(store, name, spec, spool)
            actor = ScreenActor(profile, spec, policy, self._link, home, dry_run)
            self._actor = parts.enter_context(closing(actor))
            if not dry_run:
                filming = Filming(folder / "film.mp4", profile.tick_s, self._link.send_film)
                actor.env.watchers.append(parts.enter_context(closing(filming)).watch)
            self._link.start(self.beat)
            self._parts = parts.pop_all()

    def step(self) -> bool:
        """Sleeps until something is due, and does it. Whatever it raises, it has closed first."""
        try:
            if self._link.run_is_over:
                raise Stopped("The run has spent its budget.")
            self._actor.step()
        except BaseException:
            self.close()
            raise
        return True

    def beat(self) -> HostHeartbeat:
        """Any thread may ask."""
        return self._actor.beat(self._name, self._link.state, self._link.spooled)

    def close(self) -> None:
        self._parts.close()
