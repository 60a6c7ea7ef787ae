"""Starting a run, or going on with one: check everything first, and only then write."""

import errno
import logging
import os
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from mikiri_cluster.redis_server import RedisServer
from mikiri_cluster.run_channel import RunChannel
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.progress_log import ProgressLog
from mikiri_cluster.run_folder.redis_url import lent_url, url_from_environment
from mikiri_cluster.run_folder.status import Progress, Status
from mikiri_cluster.supervisor import Supervisor
from mikiri_cluster.workers.pool import GAME_HOST, Hosting, WorkerFactory, WorkerPool
from mikiri_cluster.workers.ray.session import check_reachable, ray_session
from mikiri_cluster.workers.serial import SerialPool
from mikiri_core.config.run import Config, EnvConfig
from mikiri_core.config.schema import first_difference
from mikiri_core.errors import MikiriError, did_you_mean
from mikiri_core.process import stop_on_signals
from mikiri_core.recording import Recording
from mikiri_core.spec import EnvSpec, Manifest
from mikiri_learner.algorithms import new_manifest
from mikiri_replay.store import Server

# What a run's stored steps and weights depend on, beside its spec.
_FIXED: Any = {"seed": True, "network": True, "env": set(EnvConfig.SHAPING), "learner": {"algo"}}

log = logging.getLogger("mikiri")


def train(
    config: Config,
    spec: EnvSpec,
    folder: RunFolder,
    *,
    redis_url: str | None = None,
    ray_address: str | None = None,
    serial: bool = False,
    hosting: Hosting | None = None,
    first_checkpoint: bytes | None = None,
    demos: Sequence[Recording] = (),
    watch: Callable[[Status], None] = lambda status: None,
    started: float | None = None,
) -> Status:
    started = started or time.monotonic()
    if os.name != "posix":
        raise MikiriError(
            "Training runs on Linux and macOS. On Windows, start Docker Desktop, run"
            " `docker compose up` in mikiri's folder, and join it with `mikiri host`."
        )
    _check_reward_terms(config, spec)
    if redis_url := redis_url or url_from_environment():
        with closing(Server(redis_url)) as server:
            server.check_version()
    if ray_address:
        check_reachable(ray_address)

    with _naming_a_full_disk(folder), ExitStack() as cleanup:
        lock = cleanup.enter_context(folder.claim())
        if folder.holds_a_run:
            manifest, progress = _resumed(folder, config, spec)
        else:
            manifest, progress = _new(config, spec)
        has_checkpoint = bool(folder.checkpoint())
        if progress.starts:
            log.warning(f"Going on with the run in {folder.path}. Another --run starts a new one.")
        if config.budget.spent(progress.status.env_steps, progress.status.wall_s) >= 1:
            return progress.status.at_rest().model_copy(update={"state": "finished"})

        stop = cleanup.enter_context(stop_on_signals())
        cleanup.enter_context(lent_url(folder.redis, redis_url))
        redis = None
        if not redis_url:
            where = str(config.cluster.listen), config.cluster.port
            redis = RedisServer(folder.redis, lock, *where, config.replay)
            redis_url = cleanup.enter_context(closing(redis)).url
        factory = WorkerFactory(config, manifest, redis_url, hosting, repeatable=serial)
        channel = RunChannel(factory, folder.identity())
        if not redis:
            channel.refuse_a_live_copy()

        folder.save_settings(config, manifest)
        if first_checkpoint and not has_checkpoint:
            folder.save_checkpoint(first_checkpoint, 0)
        for demo in demos:
            folder.save_demo(demo)
        progress_log = cleanup.enter_context(closing(ProgressLog(folder, progress)))
        supervisor = Supervisor(factory, progress_log, channel, started)

        def after_slice() -> None:
            if redis:
                redis.revive()
            watch(supervisor.status)

        try:
            with _naming_a_full_disk(folder):
                watch(supervisor.status)
                pool: WorkerPool
                if serial:
                    pool = SerialPool(
                        factory,
                        progress_log.next_start,
                        supervisor.command(),
                        folder.learner_init(),
                    )
                else:
                    resources = {GAME_HOST: 1.0} if hosting and hosting.home else {}
                    cleanup.enter_context(ray_session(ray_address, resources))
                    from mikiri_cluster.workers.ray.pool import (
                        RayPool,  # Ray must be imported second.
                    )

                    pool = RayPool(factory, progress_log.next_start, folder.learner_init)
                supervisor.run(pool, stop.is_set, after_slice)
        except Exception as error:
            supervisor.fail(error)
            raise
        return supervisor.status


@contextmanager
def _naming_a_full_disk(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise MikiriError(
            f"The disk is full at {error.filename or folder.path}."
            " Free some space, and the same command goes on from the last checkpoint."
        ) from error


def _new(config: Config, spec: EnvSpec) -> tuple[Manifest, Progress]:
    manifest = new_manifest(config, spec, secrets.token_hex(6))
    return manifest, Progress(status=Status(run_id=manifest.run_id, game=spec.game))


def _resumed(folder: RunFolder, config: Config, spec: EnvSpec) -> tuple[Manifest, Progress]:
    manifest = folder.manifest()
    # config.toml may have been edited, so the network and the algorithm are the manifest's.
    before = folder.config().model_dump(include=_FIXED)
    before |= {"network": manifest.network.model_dump(), "learner": {"algo": manifest.algo}}
    if found := first_difference(before, config.model_dump(include=_FIXED)):
        key, old, new = found
        raise MikiriError(
            f"{folder.path} holds a run whose {key} is {old}, not {new}. Give another --run."
        )
    changed = manifest.with_spec(spec, f"{spec.game}, as it is now,")
    if changed != manifest:
        log.warning(
            f"Weights and replay are carried over by name. {spec.changes_from(manifest.spec)}"
        )
    return changed, folder.progress()


def _check_reward_terms(config: Config, spec: EnvSpec) -> None:
    for term in config.learner.reward_weights.keys() - spec.reward_terms:
        raise MikiriError(
            f'learner.reward_weights: {spec.game} has no reward term "{term}".'
            + did_you_mean(term, spec.reward_terms)
        )
