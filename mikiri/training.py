"""`mikiri.train`, which the command of that name calls."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mikiri import profiles, starting_from
from mikiri import settings as resolving
from mikiri.saved import saved_agent
from mikiri_actors.envs.emulators import described
from mikiri_actors.screen.profile import Profile
from mikiri_actors.screen.safety.commands import check_approved
from mikiri_cluster import run as cluster
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.redis_url import chosen_url, without_password
from mikiri_cluster.run_folder.status import Launch, Status
from mikiri_cluster.workers.pool import Hosting
from mikiri_core.config.run import Config
from mikiri_core.errors import MikiriError
from mikiri_core.gpu_check import find_gpu
from mikiri_core.process import mikiri_home
from mikiri_core.recording import Recording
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
    local: bool = False,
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

    donor = saved_agent(start_from) if start_from else None
    recordings = [_read_demo(Path(path)) for path in demos]
    game = resolving.resolve(target, overrides, folder, extra).env.id if donor else ""
    head_start = starting_from.settings_of(donor, recordings, game)
    request = resolving.request(target, overrides, folder, extra, head_start)
    config, last = request.config, folder.launch()
    if host and (serial or ray or not config.env.is_real_game):
        raise MikiriError("--host needs a game profile, and goes with neither --serial nor --ray.")
    local = local or sys.platform == "win32"
    if local and (redis or ray):
        raise MikiriError("A local run, as any on Windows is, takes neither --redis nor --ray.")
    if local and config.env.is_real_game and not host:
        raise MikiriError("No host can join a local run. Add --host to play on this screen.")
    redis_url = None if local else chosen_url(redis, last.redis)
    spec, hosting, points, notes, profile = _game(target, config, host)
    request.refuse_ignored(spec, has_own_redis=not (redis_url or local))
    for recording in recordings:
        spec.check_carry(recording.spec, recording.name)
    if config.cluster.device == "auto" and not ray and (gpu := find_gpu()).problem:
        notes += [f"The CPU will train, since {gpu.problem}. {gpu.cure}"]
    launch = Launch(
        settings=config.model_dump(mode="json"),
        asked=request.asked,
        points=points,
        redis=last.redis
        if local
        else redis_url and (without_password(redis) if redis else last.redis),
        is_local=local,
        donor=last.donor,
    )
    first_checkpoint = None
    if donor and folder.checkpoint():
        notes += [starting_from.too_late(donor, folder)]
    elif donor:
        first_checkpoint, more = starting_from.first_checkpoint(donor, config, spec)
        launch.donor, notes = donor.manifest().run_id, notes + more
    status = cluster.train(
        config,
        spec,
        folder,
        launch,
        redis_url=redis_url,
        ray_address=ray,
        serial=serial,
        profile=profile,
        hosting=hosting,
        first_checkpoint=first_checkpoint,
        demos=recordings,
        notes=notes,
        watch=watch,
        started=started,
    )
    return Run(folder.path, status)


class _Game(NamedTuple):
    spec: EnvSpec
    hosting: Hosting | None
    points: dict[str, float]
    notes: list[str]
    profile: str | None = None  # Its file's text.


def _game(target: str, config: Config, host: bool) -> _Game:
    env = config.env
    if not env.is_real_game:
        spec, reading = described(env)
        notes = [f"Reading {reading}. env.observation changes that."] if reading else []
        return _Game(spec, None, {}, notes)
    source = resolving.profile_of(target, config)
    profile = (profiles.load_to_play if host else profiles.load)(source)
    hosting = Hosting(partial(_nodes_own_profile, profile.name))
    if host:
        check_approved(profile.commands)
        hosting = Hosting(partial(profiles.load_to_play, source), mikiri_home())
    spec, text = profile.spec(env.size, env.colour, env.stack), profiles.text_of(source)
    return _Game(spec, hosting, profile.reward_weights, [], text)


def _nodes_own_profile(name: str) -> Profile:
    return profiles.load_to_play(os.environ.get("MIKIRI_PROFILE", name))


def _read_demo(path: Path) -> Recording:
    recording = Recording.read(path)
    if not sum(map(len, recording.chunks())):
        raise MikiriError(f"{path} holds no steps.")
    return recording
