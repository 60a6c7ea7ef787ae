"""`mikiri.train`, which the command of that name calls."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mikiri import profiles
from mikiri import settings as resolving
from mikiri_actors.envs.emulators import spec_of
from mikiri_actors.screen.host.spool import host_home
from mikiri_actors.screen.profile import Profile
from mikiri_cluster import run as cluster
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.status import Status
from mikiri_cluster.workers.pool import Hosting
from mikiri_core.config.run import Config
from mikiri_core.config.schema import first_difference
from mikiri_core.errors import MikiriError
from mikiri_core.recording import Recording
from mikiri_core.spec import EnvSpec, Manifest
from mikiri_core.tensors import pack, prefixed
from mikiri_learner.algorithms import algorithm_of, new_manifest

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
    algo: str | None = None,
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
    recordings = [_read_demo(Path(path)) for path in demos]
    config = resolving.resolve(target, overrides, folder, extra, _settings_of(donor, recordings))
    if host and (serial or ray or not config.env.is_real_game):
        raise MikiriError("--host needs a game profile, and goes with neither --serial nor --ray.")
    spec, hosting = _game(target, config, host)
    for recording in recordings:
        spec.check_carry(recording.spec, recording.name)
    if donor and folder.checkpoint():
        donor = None
    status = cluster.train(
        config,
        spec,
        folder,
        redis_url=redis,
        ray_address=ray,
        serial=serial,
        hosting=hosting,
        first_checkpoint=_first_checkpoint(donor, config, spec) if donor else None,
        demos=recordings,
        watch=watch,
        started=started,
    )
    return Run(folder.path, status)


def _game(target: str, config: Config, host: bool) -> tuple[EnvSpec, Hosting | None]:
    env = config.env
    if not env.is_real_game:
        return spec_of(env), None
    source = resolving.profile_of(target, config)
    profile = (profiles.load_to_play if host else profiles.load)(source)
    spec = profile.spec(env.size, env.colour, env.stack)
    if host:
        return spec, Hosting(partial(profiles.load_to_play, source), host_home())
    return spec, Hosting(partial(_nodes_own_profile, profile.name))


def _nodes_own_profile(name: str) -> Profile:
    return profiles.load_to_play(os.environ.get("MIKIRI_PROFILE", name))


def _read_demo(path: Path) -> Recording:
    recording = Recording.read(path)
    if not sum(map(len, recording.chunks())):
        raise MikiriError(f"{path} holds no steps.")
    return recording


def _settings_of(donor: RunFolder | None, demos: Sequence[Recording]) -> dict[str, Any] | None:
    """What the weights or the play were made with, as the new run's defaults."""
    if donor:
        shared: Any = {"network": True, "env": {"size", "colour", "stack"}, "learner": {"algo"}}
        return donor.config().model_dump(include=shared)
    if not demos:
        return None
    spec = demos[0].spec
    values = {"stack": spec.stack}
    for size, _, channels in (image.shape for image in spec.images[:1]):
        values |= {"size": size, "colour": channels == 3}
    return {"env": values}


def _first_checkpoint(donor: RunFolder, config: Config, spec: EnvSpec) -> bytes:
    """The donor's weights, carried by name. It may be of another game, or another algorithm."""
    # They import PyTorch, which is slow, and which the supervisor otherwise does without.
    from mikiri.agent import trained_policy
    from mikiri_core.networks.carry import carried
    from mikiri_core.networks.network import first_network

    learned, theirs, ours = (
        trained_policy(donor).network,
        donor.manifest(),
        new_manifest(config, spec),
    )
    if found := first_difference(_sizes(theirs), _sizes(ours)):
        key, old, new = found
        raise MikiriError(f"Cannot start from {donor.path}: its {key} is {old}, not {new}.")
    network = first_network(ours, algorithm_of(ours).heads(ours.network), False, config.seed)
    arrays = carried(learned.arrays(), theirs.spec, network)
    return pack(prefixed("network", arrays) | {"spec": spec.fingerprint})


def _sizes(manifest: Manifest) -> dict[str, Any]:
    frame = [image.shape for image in manifest.spec.images[:1]]
    return {"network": manifest.network.model_dump(), "stack": manifest.spec.stack, "frame": frame}
