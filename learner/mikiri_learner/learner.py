"""The training loop: read, pay what is owed in samples, publish."""

import logging
import time
from contextlib import suppress

import numpy as np

from mikiri_core.chunk import Chunk, ChunkCodec
from mikiri_core.config.run import Config
from mikiri_core.device import CPU, naming_a_full_gpu, pick_device
from mikiri_core.errors import MikiriError
from mikiri_core.gpu_check import CURE
from mikiri_core.seeds import derive_seed
from mikiri_core.spec import Manifest
from mikiri_learner import schedules
from mikiri_learner.clips import Clips
from mikiri_learner.messages import (
    Count,
    FinishedEpisode,
    LearnerCommand,
    LearnerInit,
    Problem,
    Report,
)
from mikiri_learner.publisher import Publisher
from mikiri_learner.rate_limiter import RateLimiter
from mikiri_learner.sampler import Sampler
from mikiri_learner.tally import Tallier
from mikiri_learner.trainer import Hyperparameters, Trainer
from mikiri_replay.replay import Replay
from mikiri_replay.store import ReplayDown, Store, producer_of

LAST_READS_S = 5

log = logging.getLogger("mikiri")


class Learner:
    def __init__(
        self,
        config: Config,
        manifest: Manifest,
        store: Store,
        start: int,
        command: LearnerCommand,
        init: LearnerInit,
    ) -> None:
        self.trainer = _proven_trainer(config, manifest)
        if init.checkpoint:
            self.trainer.restore(init.checkpoint)
        self.env_steps = command.saved.env_steps
        self._config = config
        spec = manifest.spec
        codec = ChunkCodec(spec, manifest.earlier_specs)
        self._replay = Replay(store, codec, config.replay, command.saved.cursors)
        self._sampler = Sampler(self._replay, self.trainer.buffer, init.demos, spec, config)
        for demo in () if self.trainer.updates else init.demos:
            for chunk in demo.chunks(spec):
                self.trainer.reward_scale.note(chunk)
        samples = config.learner.imitation_passes * self._sampler.demo_steps
        self._imitation_updates = samples // config.learner.batch_size
        self._rng = np.random.default_rng(derive_seed(config.seed, start))
        self._wall_s = self._checkpointed_at = command.wall_s
        self._publisher = Publisher(config, self.trainer, store, start)
        self._episodes: list[FinishedEpisode] = []
        self._problems: list[Problem] = []
        self._clips = Clips(spec, config.env.count)
        self._tallier = Tallier(spec, config.learner.reward_weights)
        self._limiter = RateLimiter(config, self.trainer.device != CPU, spec.tick_s)
        self._limiter.pace = self._limiter.pace or command.pace

    @naming_a_full_gpu()
    def step(self) -> bool:
        """Trains one round if one is owed, and otherwise reads. False if there was nothing."""
        if self.budget_spent >= 1:
            return False
        try:
            # Producers wait for weights, so the agent's first play already copies the person's.
            if not self.env_steps and self.trainer.updates < self._imitation_updates:
                return self._train()
            must_train = self._limiter.owes_a_round and not self._limiter.must_read
            worked = self._train() if must_train else self._read()
            self._publisher.publish_if_due(self.env_steps)
        except ReplayDown:
            return False
        return worked

    @naming_a_full_gpu()
    def use_spare_time(self) -> bool:
        """Trains a round that is not owed. Call it only when `step` found nothing to do."""
        with suppress(ReplayDown):
            if self.budget_spent < 1 and self._limiter.allows_a_round and self._train():
                self._publisher.publish_if_due(self.env_steps)
                return True
        return False

    @property
    def budget_spent(self) -> float:
        return self._config.budget.spent(self.env_steps, self._wall_s)

    def report(self, command: LearnerCommand) -> Report:
        self._wall_s = command.wall_s
        with suppress(ReplayDown):
            self._replay.trim(command.saved.cursors)
        self._clips.keep_only(self._replay.streams)
        is_due = self._wall_s - self._checkpointed_at >= self._config.cluster.checkpoint_s
        if is_due:
            self._checkpointed_at = self._wall_s
        episodes, problems, self._episodes, self._problems = self._episodes, self._problems, [], []
        return Report(
            counted=Count(dict(self._replay.cursors), self.env_steps),
            episodes=episodes,
            problems=problems,
            updates=self.trainer.updates,
            loss=self.trainer.loss,
            epsilon=schedules.epsilon(self._config.explore, self.env_steps),
            learning_rate=self.trainer.learning_rate or 0.0,
            samples=self.trainer.samples,
            pace=self._limiter.pace,
            replay_steps=self._replay.index.steps,
            replay_bytes=self._replay.index.bytes,
            hardware=self.trainer.hardware,
            checkpoint=self.trainer.checkpoint() if is_due or command.checkpoint else None,
            clips=self._clips.take(self._wall_s, everything=command.checkpoint),
            tally=self._tallier.take(),
        )

    def close(self) -> None:
        """Counts what the actors sent last. What a host goes on sending waits for a resume."""
        deadline = time.monotonic() + LAST_READS_S
        with suppress(ReplayDown):
            while self._read() and time.monotonic() < deadline:
                pass

    def _read(self) -> bool:
        arrivals, index = self._replay.read(self._keep), self._replay.index
        steps_before = self.env_steps
        for arrival in arrivals:
            entry, episode, problem = arrival.entry, arrival.episode, arrival.problem
            self._clips.add(arrival)
            self.env_steps += entry.steps
            producer = producer_of(entry.stream)
            if episode:
                finished = FinishedEpisode(self.env_steps, producer, episode, arrival.learner_start)
                self._episodes.append(finished)
            if problem:
                text = f"Skipped chunk {entry.number} of {entry.stream}: {problem}."
                self._problems.append(Problem(producer, entry.size, text))
        is_warm = index.steps >= self._config.learner.warmup_steps or index.has_filled
        self._limiter.read(self.env_steps - steps_before if is_warm else 0)
        return bool(arrivals)

    def _keep(self, place: int, chunk: Chunk) -> None:
        self._sampler.keep(place, chunk)
        self._tallier.add(chunk)
        self.trainer.reward_scale.note(chunk)

    def _train(self) -> bool:
        if self._limiter.is_resting:
            return False
        began, sample = time.monotonic(), self._sampler.sample(self._rng)
        if not sample:
            self._limiter.forgive()
            return False
        config, trainer = self._config.learner, self.trainer
        rate = schedules.learning_rate(config, self.budget_spent)
        rate = schedules.ramped(config, rate, trainer.learning_rate, trainer.updates)
        numbers = Hyperparameters(rate, config.gamma, trainer.reward_scale.scaled_reward_weights)
        samples = trainer.train(sample, numbers, self._rng)
        # With one round running while the next is prepared, a GPU never waits.
        is_timed = self._limiter.duty < 1 or not self._limiter.pace
        for trained in trainer.finished(leaving=trainer.device != CPU and not is_timed):
            self._sampler.learn(*trained)
        self._limiter.trained(samples, time.monotonic() - began)
        return True


def _proven_trainer(config: Config, manifest: Manifest) -> Trainer:
    """On a GPU only if a real round runs there."""
    if pick_device(config.cluster.device) == CPU:
        return Trainer(config, manifest)
    try:
        with naming_a_full_gpu():
            trainer = Trainer(config, manifest)
            trainer.rehearse()
    except RuntimeError as error:
        problem = f"PyTorch cannot train on the GPU: {str(error).splitlines()[0].rstrip('.')}."
        if config.cluster.device == "cuda":
            raise MikiriError(f"{problem} {CURE}") from error
        log.warning(f"The CPU will train, since {problem} {CURE}")
        cluster = config.cluster.model_copy(update={"device": "cpu"})
        return Trainer(config.model_copy(update={"cluster": cluster}), manifest)
    return trainer
