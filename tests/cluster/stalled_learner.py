"""Freezes a run's workers, and prints Ray's GPUs, all and free, once a new learner trains."""

import signal
import sys

import psutil

import mikiri

frozen_at = []


def watch(status):
    if not frozen_at:
        # An actor that froze before it had reported would get the minutes that a start may take.
        if not (status.updates and status.actors):
            return
        frozen_at.append(status.updates)
        for child in psutil.Process().children(recursive=True):
            if "ray::Worker" in child.name():
                child.suspend()
    elif status.restarts >= 2 and status.updates > frozen_at[0] + 100:
        import ray

        print(ray.cluster_resources()["GPU"], ray.available_resources().get("GPU", 0))
        signal.raise_signal(signal.SIGTERM)


mikiri.train(sys.argv[1], run=sys.argv[2], watch=watch)
