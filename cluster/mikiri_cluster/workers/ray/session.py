"""Starting a private Ray on loopback, or joining the user's."""

import logging
import os
import secrets
import signal
import site
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mikiri_cluster.exit_cleanup import ExitCleanup
from mikiri_cluster.workers.ray import sweep
from mikiri_core.errors import MikiriError
from mikiri_core.process import environment

# Experience and weights go through Redis. Only checkpoints pass through the object store.
OBJECT_STORE_BYTES = 200 << 20
CONNECT_TIMEOUT_S = 3

# One for all the runs of this process, since Ray keeps to the first that it reads.
_TOKEN = secrets.token_hex(32)
_ALWAYS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}


@contextmanager
def ray_session(address: str | None, resources: dict[str, float]) -> Iterator[None]:
    """Ray reads some of its settings on import, so nothing may import it before this."""
    with ExitStack() as cleanup:
        settings = dict(_ALWAYS)
        options: dict[str, Any] = {}
        if not address:
            # Ray's sockets go in here, and their paths may be at most about 100 bytes long.
            home = cleanup.enter_context(
                tempfile.TemporaryDirectory(prefix="mikiri", dir="/tmp", ignore_cleanup_errors=True)
            )
            cleanup.enter_context(closing(ExitCleanup(sys.executable, "-m", sweep.__name__, home)))
            settings |= private_settings(Path(home))
            options = {
                "include_dashboard": False,
                "object_store_memory": OBJECT_STORE_BYTES,
                "resources": resources,
                "_temp_dir": home,
            }
        with environment(settings):
            import ray

            cleanup.callback(ray.shutdown, wait_for_processes=True)
            on_sigterm = signal.getsignal(signal.SIGTERM)
            try:
                ray.init(
                    address or "local", logging_level=logging.ERROR, log_to_driver=False, **options
                )
            except (OSError, ValueError, RuntimeError, ray.exceptions.AuthenticationError) as error:
                raise MikiriError(
                    f"Cannot use Ray at {address or 'this machine'}: {error}"
                ) from error
        # Ray's own handler would exit at once, with nothing saved.
        if signal.getsignal(signal.SIGTERM) is not on_sigterm:
            signal.signal(signal.SIGTERM, on_sigterm)
        yield


def private_settings(home: Path) -> dict[str, str]:
    # Without this file in HOME, Ray asks cloud metadata addresses where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),  # `pip install --user` is found by the real HOME.
        "XAUTHORITY": os.environ.get("XAUTHORITY", str(Path.home() / ".Xauthority")),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On every system, this means loopback alone.
        "RAY_worker_niceness": "0",  # At Ray's 15, any other busy program starves the run.
        "RAY_LOG_MONITOR_MAX_OPEN_FILES": "16",  # It closes dead workers' logs only at this limit.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": _TOKEN,
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    }


def check_reachable(address: str) -> None:
    """Ray itself retries a dead address for many minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit("//" + address.removeprefix("ray://"))
        socket.create_connection((parts.hostname, parts.port or 0), CONNECT_TIMEOUT_S).close()
    except (OSError, ValueError) as error:
        raise MikiriError(f"Cannot reach Ray at {address}: {error}. Give HOST:PORT.") from error


def run_a_task(limit_s: float) -> str:
    """Call it inside `ray_session`, which must be the first to import Ray."""
    import ray

    ray.get(ray.remote(lambda: os.getpid()).remote(), timeout=limit_s)
    return f"Ray {ray.__version__} runs a task, on {ray.cluster_resources()['CPU']:g} cores"
