"""Trainers, and rounds of given chunks."""

import numpy as np
import torch

from mikiri_core.config.schema import merged
from mikiri_learner.algorithms import new_manifest
from mikiri_learner.buffer import NO_SLOT
from mikiri_learner.sampler import Sample
from mikiri_learner.trainer import Hyperparameters, Trainer
from tests.makers import SPEC, make_chunk, make_config

CHUNKS = [make_chunk(seed=seed) for seed in range(3)]


def trainer_with(spec=SPEC, capture=None, **tables):
    config = make_config(**merged({"cluster": {"buffer_megabytes": 1}}, tables))
    return Trainer(config, new_manifest(config, spec), capture)


def buffered(trainer, chunks):
    for key, chunk in enumerate(chunks):
        trainer.buffer.add(key, chunk)
    return trainer.buffer.slots(range(len(chunks)))


def trained(trainer, rate=1e-3, chunks=CHUNKS, importance=None, gamma=0.99, rewards=(1, 1), seed=0):
    sample = Sample(
        buffered(trainer, chunks),
        np.float32(importance or [1] * len(chunks)),
        np.full(len(chunks), NO_SLOT),
    )
    trainer.train(sample, Hyperparameters(rate, gamma, rewards), np.random.default_rng(seed))
    trainer.finished()
    return trainer


def batch_of(trainer, chunks, gamma=0.9, rewards=(1, 1)):
    slots = torch.tensor(buffered(trainer, chunks))
    return trainer.buffer.gather(slots, torch.tensor(float(gamma)), torch.tensor(rewards))


def flat(network):
    return torch.cat([weight.detach().flatten() for weight in network.parameters()])
