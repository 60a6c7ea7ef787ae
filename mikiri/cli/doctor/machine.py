"""Whether this machine can train, and whether it can reach a run."""

import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from mikiri.cli.doctor.finding import Finding
from mikiri.cli.games.common import join
from mikiri_actors.screen.profile import Profile
from mikiri_core.errors import MikiriError
from mikiri_core.gpu_check import find_gpu
from mikiri_replay import run_state
from mikiri_replay.invites import Invite
from mikiri_replay.redis_store import Server
from mikiri_replay.run_state import weights_other_than
from mikiri_replay.store import ReplayDown

LIMIT_S = 120


def check_redis(url: str | None) -> Finding:
    from mikiri_cluster.redis_server import RedisServer, find_server

    try:
        with ExitStack() as parts:
            if not url:
                folder = Path(parts.enter_context(tempfile.TemporaryDirectory()))
                own = parts.enter_context(closing(RedisServer(folder)))
            server = parts.enter_context(closing(Server(url or own.url)))
            server.check_version()
    except (MikiriError, OSError, subprocess.SubprocessError) as error:
        cure = "Check the URL and its password" if url else "Install Redis 7 or later"
        return Finding("redis", "failed", str(error), f"{cure}, or give another --redis URL.")
    return Finding("redis", "ok", f"{server.address} answers" if url else f"{find_server()} starts")


def check_ray() -> Finding:
    from mikiri_cluster.workers.ray.session import ray_session, run_a_task

    try:
        with ray_session(None, {}):
            about = run_a_task(LIMIT_S)
    except Exception as error:  # Ray fails in many ways, and to report them is this check's job.
        cure = (
            "Reinstall mikiri, and see that /tmp and /dev/shm have room. `--serial` needs no Ray."
        )
        return Finding("ray", "failed", f"{type(error).__name__}: {error}", cure)
    return Finding("ray", "ok", about)


def check_gpu() -> Finding:
    name, problem, cure = find_gpu()
    if problem and name:
        return Finding("gpu", "failed", problem, cure)
    if problem:
        return Finding("gpu", "warning", f"the CPU will train, since {problem}", cure)
    about = f"{name} computes" if name else "there is no NVIDIA driver, so the CPU will train"
    return Finding("gpu", "ok", about)


def check_link(text: str, profile: Profile | None) -> Finding:
    try:
        with closing(join(Invite.parse(text))) as store:
            began = time.perf_counter()
            manifest = run_state.read_manifest(store)
            answered = time.perf_counter()
            weights = weights_other_than(store, None)
            fetch_s = time.perf_counter() - answered
    except ReplayDown as error:
        cure = (
            "Start the run with --set cluster.listen=ADDRESS, an address that this machine can"
            " reach, open its port in the firewall, and make a new invite."
        )
        return Finding("link", "failed", str(error), cure)
    except MikiriError as error:
        return Finding("link", "failed", str(error), "Beside the run: `mikiri invite NAME`.")
    if profile:
        try:
            profile.check_fit(manifest.spec)
        except MikiriError as error:
            return Finding("link", "failed", str(error), "Use the profile that the run began with.")
    detail = f"{store.address} answers in {1000 * (answered - began):.0f} ms"
    if not weights:
        cure = "Wait until `mikiri status` says that the run is training."
        return Finding("link", "warning", f"{detail}, but has no weights yet", cure)
    return Finding("link", "ok", f"{detail}, and the weights come in {1000 * fetch_s:.0f} ms")
