"""A game host: a seat at a real game, linked to a run."""

import time
from contextlib import ExitStack, closing
from pathlib import Path

from filelock import FileLock

from mikiri_actors.game.host_link import HostLink
from mikiri_actors.game.profile import Profile
from mikiri_actors.game.seat import NO_WEIGHTS, Seat
from mikiri_actors.game.spool import Spool
from mikiri_core.config import NetworkConfig
from mikiri_core.errors import Stopped
from mikiri_core.files import held
from mikiri_core.manifest import Contract, Manifest
from mikiri_core.policy import Policy
from mikiri_replay import board
from mikiri_replay.hosts import HostBeat
from mikiri_replay.store import Store


class Host:
    def __init__(
        self, profile: Profile, store: Store, name: str, home: Path, dry_run: bool = False
    ) -> None:
        """Everything that can refuse this host does so here, before any key can go down."""
        manifest = board.read_manifest(store)
        check_fit(profile, manifest)
        contract, policy = manifest.contract, Policy(manifest, "fp32", seed=time.time_ns())
        policy.warm_up()
        self._name = name
        with ExitStack() as parts:
            folder = home / "spool" / store.run_id / name
            folder.mkdir(parents=True, exist_ok=True)
            refusal = f'The host "{name}" is already running on this machine.'
            parts.enter_context(held(FileLock(folder / "lock", timeout=1), refusal))
            spool = None if dry_run else Spool(folder, start=time.time_ns() // 1_000_000)
            self._link = HostLink(store, name, contract, spool)
            seat = Seat(profile, contract, policy, self._link, home, dry_run)
            self._seat = parts.enter_context(closing(seat))
            self._link.start(self.beat)
            self._parts = parts.pop_all()

    def step(self) -> bool:
        """Sleeps until something is due, and does it. Whatever it raises, it has closed first."""
        try:
            if self._link.run_is_over:
                raise Stopped("The run has spent its budget.")
            self._seat.step()
        except BaseException:
            self.close()
            raise
        return True

    def beat(self) -> HostBeat:
        """Any thread may ask."""
        return self._seat.beat(self._name, self._link.state, self._link.spooled)

    def close(self) -> None:
        self._parts.close()


def random_policy(contract: Contract, network: NetworkConfig) -> Policy:
    """It costs as much to ask as a trained one, and every action is equally likely."""
    manifest = Manifest(run_id="", contract=contract, network=network)
    policy = Policy(manifest, "fp32", seed=time.time_ns())
    policy.epsilon, policy.token = 1.0, NO_WEIGHTS
    policy.warm_up()
    return policy


def check_fit(profile: Profile, manifest: Manifest) -> None:
    size, _, channels = manifest.contract.frame
    contract = profile.contract(size, channels == 3, manifest.contract.stack)
    manifest.admit(contract, f'The profile "{profile.name}"')
