"""Starting a run, or going on with one: check everything first, and only then write."""

import errno
import logging
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from mikiri_cluster.redis_server import RedisServer
from mikiri_cluster.resume import Resume
from mikiri_cluster.run_channel import RunChannel
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.progress_log import ProgressLog
from mikiri_cluster.run_folder.redis_url import OWN_SERVER, lent_url
from mikiri_cluster.run_folder.status import Launch, Progress, Status
from mikiri_cluster.supervisor import Supervisor, state_at_budget
from mikiri_cluster.workers.local import LocalRuntime
from mikiri_cluster.workers.pool import GAME_HOST, Hosting, WorkerFactory, WorkerPool
from mikiri_cluster.workers.process_pool import ProcessPool
from mikiri_cluster.workers.ray.session import check_reachable, ray_session
from mikiri_cluster.workers.runtime import Runtime
from mikiri_cluster.workers.serial import SerialPool
from mikiri_core.config.run import Config
from mikiri_core.errors import MikiriError, did_you_mean
from mikiri_core.gpu_check import find_gpu
from mikiri_core.process import stop_on_signals
from mikiri_core.recording import Recording
from mikiri_core.spec import EnvSpec
from mikiri_learner.algorithms import new_manifest
from mikiri_replay.redis_store import Server
from mikiri_replay.sqlite_store import SqliteStore
from mikiri_replay.store import ReplayDown, Store
from mikiri_replay.streams import copy_streams

log = logging.getLogger("mikiri")


def train(
    config: Config,
    spec: EnvSpec,
    folder: RunFolder,
    launch: Launch,
    *,
    redis_url: str | None = None,
    ray_address: str | None = None,
    serial: bool = False,
    profile: str | None = None,
    hosting: Hosting | None = None,
    first_checkpoint: bytes | None = None,
    demos: Sequence[Recording] = (),
    notes: Sequence[str] = (),
    watch: Callable[[Status], None] = lambda status: None,
    started: float | None = None,
) -> Status:
    """`notes` are told to the user once nothing can refuse the run. `profile` is a file's text."""
    started = started or time.monotonic()
    _check_reward_terms(config, spec)
    if redis_url:
        _check_redis(redis_url, folder)
    if ray_address:
        check_reachable(ray_address)

    with _naming_a_full_disk(folder), ExitStack() as cleanup:
        lock = cleanup.enter_context(folder.claim())
        resume = Resume(folder, config, spec, launch) if folder.holds_a_run else None
        manifest = resume.manifest if resume else new_manifest(config, spec, secrets.token_hex(6))
        fresh = Progress(status=Status(run_id=manifest.run_id, game=spec.game))
        progress = resume.progress if resume else fresh
        has_checkpoint = bool(folder.checkpoint())
        if resume and config.budget.spent(progress.status.env_steps, progress.status.wall_s) >= 1:
            resume.refuse_changes()
            state = state_at_budget(progress.status, config)
            log.warning(
                f"The run in {folder.path} has spent its budget. Another --run starts a new one."
            )
            return progress.status.at_rest().model_copy(update={"state": state})

        stop = cleanup.enter_context(stop_on_signals())
        cleanup.enter_context(lent_url(folder.redis, redis_url))
        redis = None
        embedded = cleanup.enter_context(closing(SqliteStore(folder.database, manifest.run_id)))
        if not (redis_url or launch.is_local):
            where = str(config.cluster.listen), config.cluster.port
            redis = RedisServer(folder.redis, lock, *where, config.replay)
            redis_url = cleanup.enter_context(closing(redis)).url
        factory = WorkerFactory(config, manifest, redis_url or embedded.url, hosting, serial)
        channel = RunChannel(factory, folder.identity())
        if redis_url and not redis:
            channel.refuse_a_live_copy()

        if progress.starts:
            log.warning(f"Going on with the run in {folder.path}. Another --run starts a new one.")
        if resume:
            resume.go_on()
            _bring_the_replay(folder, launch, embedded, channel, progress.status)
        for note in notes:
            log.warning(note)
        progress.launch = launch
        folder.save_settings(config, manifest)
        if profile:
            folder.save_profile(profile)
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
                    runtime = cleanup.enter_context(_runtime(factory, launch, ray_address))
                    pool = ProcessPool(
                        runtime, factory, progress_log.next_start, folder.learner_init
                    )
                supervisor.run(pool, stop.is_set, after_slice)
        except Exception as error:
            supervisor.fail(error)
            raise
        return supervisor.status


@contextmanager
def _runtime(factory: WorkerFactory, launch: Launch, ray_address: str | None) -> Iterator[Runtime]:
    hosts = int(bool(factory.hosting and factory.hosting.home))
    if launch.is_local:
        has_gpu = factory.config.cluster.device != "cpu" and find_gpu().is_usable
        with closing(LocalRuntime(has_gpu, hosts)) as runtime:
            yield runtime
        return
    with ray_session(ray_address, {GAME_HOST: hosts} if hosts else {}):
        from mikiri_cluster.workers.ray.runtime import RayRuntime  # Ray must be imported second.

        yield RayRuntime(factory.store().address)


def _bring_the_replay(
    folder: RunFolder, launch: Launch, embedded: Store, channel: RunChannel, status: Status
) -> None:
    was_local = folder.launch().is_local
    if launch.is_local and not was_local:
        log.warning(
            "The run's replay is in Redis, which a local run cannot read. It is left as it is, and"
            " the run goes on with its weights, counts and games."
        )
        return
    if was_local and not launch.is_local:
        copy_streams(embedded, channel.store)
    channel.warn_of_a_lost_replay(status)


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


def _check_redis(url: str, folder: RunFolder) -> None:
    try:
        with closing(Server(url)) as server:
            server.check_version()
    except ReplayDown as error:
        if not folder.launch().redis:
            raise
        raise MikiriError(f"{error} --redis {OWN_SERVER} goes on without its replay.") from error


def _check_reward_terms(config: Config, spec: EnvSpec) -> None:
    for term in config.learner.reward_weights.keys() - spec.reward_terms:
        raise MikiriError(
            f'learner.reward_weights: {spec.game} has no reward term "{term}".'
            + did_you_mean(term, spec.reward_terms)
        )
