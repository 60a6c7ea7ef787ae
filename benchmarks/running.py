"""A `mikiri` command in the background."""

import subprocess
from contextlib import contextmanager, suppress

import psutil

from tests.command import start

PAST_WARM_UP = 20_000


@contextmanager
def running(*arguments, stdout=subprocess.DEVNULL):
    process = start(*arguments, stdout=stdout, stderr=None)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        process.communicate()


def family_total(parents, measure):
    """Summed over these processes and all below them."""
    total = 0
    for parent in parents:
        with suppress(psutil.Error):
            for process in (parent, *parent.children(recursive=True)):
                with suppress(psutil.Error):
                    total += measure(process)
    return total


def memory(process):
    """Bytes, with each shared page divided among its sharers."""
    return process.memory_full_info().pss


def is_actor(process):
    """Of Ray's workers, only an actor loads ALE."""
    is_worker = process.name().startswith("ray::Worker")
    return is_worker and any("ale_py" in mapped.path for mapped in process.memory_maps())
