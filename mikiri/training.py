"""`mikiri.train`, which the command of that name calls."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mikiri import head_start, profiles
from mikiri import settings as resolving
from mikiri_actors.envs.emulators import contract_of
from mikiri_actors.screen.host.spool import host_home
from mikiri_actors.screen.profile import Profile
from mikiri_cluster import run as cluster
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.status import Status
from mikiri_cluster.workers.pool import Hosting
from mikiri_core.config.run import Config
from mikiri_core.errors import MikiriError
from mikiri_core.spec import EnvSpec

PathLike = str | os.PathLike[str]


class Run(NamedTuple):
    """A run that has ended. It can be given wherever a run folder can."""

    path: Path
    status: Status

    def __fspath__(self) -> str:
        return str(self.path)


def train(
    target: PathLike,
    *,
    run: PathLike | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    algo: Literal["dqn", "ac"] | None = None,
    actors: int | None = None,
    seed: int | None = None,
    preset: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: PathLike | None = None,
    demos: Iterable[PathLike] = (),
    redis: str | None = None,
    ray: str | None = None,
    serial: bool = False,
    host: bool = False,
    watch: Callable[[Status], None] = lambda status: None,
    started: float | None = None,
) -> Run:
    """Trains until the budget is spent or Ctrl-C, or goes on with the run in `run`.

    `settings` takes dotted keys or nested tables. `watch` is called about twice a second.
    `started`, on `time.monotonic`, is when the budget began to run, if that was before now.
    """
    target, extra = os.fspath(target), os.fspath(preset) if preset else None
    flags = {"minutes": minutes, "steps": steps, "algo": algo, "actors": actors, "seed": seed}
    overrides = resolving.with_flags(settings or {}, flags)
    folder = RunFolder(Path(run) if run else resolving.default_folder(target, overrides, extra))

    donor = RunFolder(Path(start_from)) if start_from else None
    recordings = [head_start.read_demo(Path(path)) for path in demos]
    config = resolving.resolve(
        target, overrides, folder, extra, head_start.settings(donor, recordings)
    )
    if host and (serial or ray or not config.env.is_real_game):
        raise MikiriError("--host needs a game profile, and goes with neither --serial nor --ray.")
    contract, hosting = _game(target, config, host)
    for recording in recordings:
        contract.admit(recording.contract, recording.name)
    if donor and folder.checkpoint():
        donor = None
    status = cluster.train(
        config,
        contract,
        folder,
        redis_url=redis,
        ray_address=ray,
        serial=serial,
        hosting=hosting,
        first_checkpoint=head_start.weights(donor, config, contract) if donor else None,
        demos=recordings,
        watch=watch,
        started=started,
    )
    return Run(folder.path, status)


def _game(target: str, config: Config, host: bool) -> tuple[EnvSpec, Hosting | None]:
    env = config.env
    if not env.is_real_game:
        return contract_of(env), None
    source = resolving.profile_of(target, config)
    profile = (profiles.load_to_play if host else profiles.load)(source)
    contract = profile.contract(env.size, env.colour, env.stack)
    if host:
        return contract, Hosting(partial(profiles.load_to_play, source), host_home())
    return contract, Hosting(partial(_nodes_own_profile, profile.name))


def _nodes_own_profile(name: str) -> Profile:
    return profiles.load_to_play(os.environ.get("MIKIRI_PROFILE", name))
