"""Workers as plain processes of this machine, which are called through their standard streams."""

import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

import cloudpickle
import psutil

from mikiri_cluster.workers.layout import Node
from mikiri_cluster.workers.runtime import DIED, Lost, raised_by_a_worker
from mikiri_cluster.workers.worker import Worker
from mikiri_core.process import DETACHED


class LocalProcess:
    cores = 0

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **DETACHED,
        )
        self._caller = ThreadPoolExecutor(1)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, *arguments: object) -> Future[Any]:
        return self._caller.submit(self._exchange, cloudpickle.dumps((method, arguments)))

    def wait(self, call: Future[Any], limit_s: float) -> None:
        wait([call], limit_s)

    def answer(self, call: Future[Any], limit_s: float) -> Any:
        return call.result(limit_s)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._caller.shutdown(wait=False, cancel_futures=True)

    def _exchange(self, request: bytes) -> Any:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        try:
            requests.write(request)
            requests.flush()
            answer = pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise Lost(DIED) from error
        if isinstance(answer, BaseException):
            raise answer
        return answer


class LocalRuntime:
    def __init__(self, has_gpu: bool, game_hosts: int) -> None:
        self.game_hosts = game_hosts
        ours = psutil.Process()
        cores = len(ours.cpu_affinity()) if hasattr(ours, "cpu_affinity") else os.cpu_count()
        self._node = Node("here", socket.gethostname(), cores or 1, has_gpu)
        self._processes: list[LocalProcess] = []

    def nodes(self, afresh: bool = False) -> list[Node]:
        return [self._node]

    def free_gpus(self, node: Node) -> float:
        return node.gpus

    def spawn(self, node: Node, cores: int, ours: Iterable[int], gpus: float) -> LocalProcess:
        return self.spawn_host()

    def spawn_host(self) -> LocalProcess:
        self._processes = [*(each for each in self._processes if each.is_alive), LocalProcess()]
        return self._processes[-1]

    def close(self) -> None:
        for process in self._processes:
            process.kill()


def _serve() -> None:
    """Until the supervisor is gone, however it goes."""
    requests, answers = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115, PTH123
    # An environment may print, or read.
    for stream in 0, 1:
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    worker = Worker()
    with suppress(EOFError, OSError):
        while True:
            method, arguments = pickle.load(requests)
            try:
                answer = getattr(worker, method)(*arguments)
            except Exception as error:
                answer = raised_by_a_worker(error)
            pickle.dump(answer, answers)
            answers.flush()
    with suppress(Exception):  # A host's last steps go to its spool.
        worker.close()
    os._exit(0)


if __name__ == "__main__":
    _serve()
