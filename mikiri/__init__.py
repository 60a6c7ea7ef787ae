"""Learn games from pixels. docs/python.md describes these names; all others are private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mikiri.agent import Agent, load
    from mikiri.evaluation import evaluate
    from mikiri.exporting import export
    from mikiri.real_game import game_env
    from mikiri.training import Run, train
    from mikiri_cluster.run_folder.status import Status
    from mikiri_core.errors import MikiriError

__all__ = [
    "Agent",
    "MikiriError",
    "Run",
    "Status",
    "evaluate",
    "export",
    "game_env",
    "load",
    "train",
]

# Imported on first use, since every command imports this module and most need none of them.
_HOMES = {
    "Agent": "mikiri.agent",
    "MikiriError": "mikiri_core.errors",
    "Run": "mikiri.training",
    "Status": "mikiri_cluster.run_folder.status",
    "evaluate": "mikiri.evaluation",
    "export": "mikiri.exporting",
    "game_env": "mikiri.real_game",
    "load": "mikiri.agent",
    "train": "mikiri.training",
}

if not TYPE_CHECKING:  # A checker that saw this would accept any name.

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'mikiri' has no attribute '{name}'")
        return getattr(import_module(_HOMES[name]), name)
