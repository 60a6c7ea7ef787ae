"""The learning rules, by the name that `--algo` and their table of settings have.

The supervisor reads their settings, and does without PyTorch, which takes seconds to import. So
these modules import it only for types, and work through tensors' own methods.
"""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from pydantic import create_model, model_validator

from mikiri_core.config.run import Config
from mikiri_core.config.schema import validated
from mikiri_core.errors import MikiriError
from mikiri_core.spec import EnvSpec, Manifest
from mikiri_learner.algorithms.actor_critic import ActorCritic
from mikiri_learner.algorithms.base import Algorithm
from mikiri_learner.algorithms.dqn import Dqn

if TYPE_CHECKING:
    from mikiri_core.policy import Policy

ALGORITHMS: dict[str, type[Algorithm[Any]]] = {
    "dqn": Dqn,
    "ac": ActorCritic,
}


def algorithm_of(manifest: Manifest) -> type[Algorithm[Any]]:
    if manifest.algo not in ALGORITHMS:
        raise MikiriError(f'The run\'s algorithm, "{manifest.algo}", needs a newer mikiri.')
    return ALGORITHMS[manifest.algo]


def new_manifest(config: Config, spec: EnvSpec, run_id: str = "") -> Manifest:
    return Manifest(run_id=run_id, algo=config.learner.algo, network=config.network, spec=spec)


def make_policy(manifest: Manifest, precision: str, seed: int, device: str = "cpu") -> "Policy":
    from mikiri_core.device import pick_device
    from mikiri_core.policy import Policy

    return Policy(manifest, algorithm_of(manifest), precision, seed, pick_device(device))


def checked_config(values: Mapping[str, Any], source: object) -> Config:
    """With every algorithm's table checked and filled in."""
    return Config.model_validate(validated(config_model(), values, source).model_dump())


def config_model() -> type[Config]:
    return _with_tables(*ALGORITHMS.items())


class _Closed(Config, extra="forbid"):
    @model_validator(mode="after")
    def _fits_the_algorithm(self) -> Self:
        if (name := self.learner.algo) not in ALGORITHMS:
            raise ValueError(f'learner.algo: give {" or ".join(ALGORITHMS)}, not "{name}".')
        ALGORITHMS[name].check(self)
        return self


@cache
def _with_tables(*algorithms: tuple[str, type[Algorithm[Any]]]) -> type[Config]:
    tables: dict[str, Any] = {name: (each.Settings, each.Settings()) for name, each in algorithms}
    return create_model("Config", __base__=_Closed, **tables)
