"""What a pool asks of the system that runs its processes: Ray, or this machine alone."""

from collections.abc import Iterable
from typing import Any, Protocol

from mikiri_cluster.workers.layout import Node
from mikiri_core.errors import MikiriError

DIED, SILENCE = "its process died", "it stopped answering"


class Lost(Exception):
    """The worker has died or has failed."""


class Unreachable(Lost):
    """The worker has gone silent, and its whole node may have."""


def raised_by_a_worker(error: BaseException) -> BaseException:
    """After one of our own errors, another start would only say the same."""
    return error if isinstance(error, MikiriError) else Lost(f"{type(error).__name__}: {error}")


class Process(Protocol):
    """A `Worker` in a process of its own. It takes its calls in order."""

    cores: int  # Those that are reserved for it.

    def call(self, method: str, *arguments: object) -> Any:
        """Returns at once, with a handle for the answer."""

    def wait(self, call: Any, limit_s: float) -> None: ...

    def answer(self, call: Any, limit_s: float) -> Any:
        """Raises TimeoutError, Lost, or the MikiriError that the worker raised."""

    def kill(self) -> None: ...


class Runtime(Protocol):
    game_hosts: int  # How many desktops it has with a real game on them.

    def nodes(self, afresh: bool = False) -> list[Node]: ...

    def free_gpus(self, node: Node) -> float: ...

    def spawn(self, node: Node, cores: int, ours: Iterable[int], gpus: float) -> Process:
        """`ours` are the cores that our other workers hold on that node."""

    def spawn_host(self) -> Process: ...
