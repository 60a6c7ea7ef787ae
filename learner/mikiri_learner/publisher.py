"""Sends the weights that play to the actors."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from mikiri_core.chunk import CHUNK_STEPS, WeightsVersion
from mikiri_core.config.run import Config
from mikiri_core.device import CPU, Download
from mikiri_core.policy import pack_weights
from mikiri_learner import schedules
from mikiri_learner.trainer import Trainer
from mikiri_replay.run_state import publish_weights, stored_version
from mikiri_replay.store import Store

# ε travels with the weights, so they also go out while there are no updates.
PUBLISH_STEPS = 2048


class Publisher:
    """Beside a GPU it works in a thread, so that the next round does not wait for Redis."""

    def __init__(self, config: Config, trainer: Trainer, store: Store, start: int) -> None:
        self._config, self._trainer, self._store = config, trainer, store
        self._version = WeightsVersion(start, 0)
        self._every_steps = max(PUBLISH_STEPS, CHUNK_STEPS * config.env.count)
        self._steps = self._updates = 0
        self._thread = None if trainer.device == CPU else ThreadPoolExecutor(1)
        self._sending: Future[None] | None = None

    def publish_if_due(self, env_steps: int) -> None:
        if sending := self._sending:
            if not sending.done():
                return
            self._sending = None
            sending.result()
        if (
            self._trainer.updates - self._updates >= self._config.learner.publish_updates
            or env_steps - self._steps >= self._every_steps
            or stored_version(self._store) != self._version
        ):
            self._publish(env_steps)

    def _publish(self, env_steps: int) -> None:
        trainer = self._trainer
        self._steps, self._updates = env_steps, trainer.updates
        version = self._version = self._version._replace(number=self._version.number + 1)
        epsilon = schedules.epsilon(self._config.explore, env_steps)
        network, scale = trainer.algorithm.average, trainer.reward_scale.factor
        tensors = network.state_dict()
        download = Download(tensors.values())

        def send() -> None:
            arrays = dict(zip(tensors, download.wait(), strict=True))
            # The trainer may not know yet that the round before this diverged.
            if all(np.isfinite(array).all() for array in arrays.values()):
                weights = pack_weights(arrays, network.spec, epsilon, version, scale)
                publish_weights(self._store, version, weights)

        if self._thread:
            self._sending = self._thread.submit(send)
        else:
            send()
