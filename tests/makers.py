"""Configs, manifests and chunks for tests."""

import numpy as np

from mikiri_actors.chunk_builder import ChunkBuilder
from mikiri_actors.envs.emulators import contract_of, open_emulator
from mikiri_cluster.workers.pool import WorkerFactory
from mikiri_core.chunk import Chunk, ChunkCodec, End, Episode, WeightsVersion
from mikiri_core.config.run import Config, NetworkConfig
from mikiri_core.config.schema import merged
from mikiri_core.recording import Recording
from mikiri_core.spec import EnvSpec, Manifest
from mikiri_learner.messages import Count, LearnerCommand

CONTRACT = EnvSpec(
    game="toy", frame=(36, 36, 1), vector=2, stack=3, actions=("a", "b"), reward_terms=("x", "y")
)
MANIFEST = Manifest(run_id="toy", contract=CONTRACT, network=NetworkConfig(hidden=32))
FRESH = LearnerCommand(Count({}, 0), wall_s=0, checkpoint=False)

SMALL = {
    "env": {"size": 36, "count": 4},
    "network": {"channels": [8, 8, 8, 8], "hidden": 32},
    "learner": {
        "samples_per_step": 2.25,
        "spare_samples_per_step": 0,
        "warmup_steps": 128,
        "round_chunks": 8,
        "batch_size": 32,
    },
    "explore": {"steps": 2000},
}


def toy_id(name):
    return f"gym:tests.toys:{name}-v0"


def make_config(toy="Cue", **tables):
    return Config.model_validate(merged(SMALL, {"env": {"id": toy_id(toy)}}, tables))


def make_factory(store, redis_url, config):
    manifest = Manifest(
        run_id=store.run_id, contract=contract_of(config.env), network=config.network
    )
    return WorkerFactory(config, manifest, redis_url)


def make_chunk(steps=32, end=End.FULL, seed=0, contract=CONTRACT, **fields):
    rng, seen = np.random.default_rng(seed), contract.stack + steps
    drawn = {
        "frames": rng.integers(256, size=(seen, *contract.frame), dtype=np.uint8),
        "vectors": rng.normal(size=(seen, contract.vector)).astype(np.float32),
        "actions": rng.integers(len(contract.actions), size=steps, dtype=np.int32),
        "log_probs": -rng.random(steps, np.float32),
        "rewards": rng.normal(size=(steps, len(contract.reward_terms))).astype(np.float32),
        "life_lost": np.zeros(steps, bool),
        "end": end,
        "weights": WeightsVersion(1, seed),
        "episode": Episode(float(seed), steps, "over") if end.ends_episode else None,
    }
    return Chunk(**drawn | fields)


def cue_demo(config, games=20):
    """A script's perfect play of the Cue toy, with its rewards left out."""
    env = open_emulator(config.env, 1, 0)
    builder, chunks = ChunkBuilder(env.contract, 1), []
    while len(chunks) < games:
        outcome, observation, *_ = env.poll()
        if outcome:
            unpaid = outcome._replace(rewards=0 * outcome.rewards)
            chunks += builder.record(unpaid, np.zeros(1), WeightsVersion(0, 0))
        builder.stacks(observation)
        env.act(observation.frames[:, 0, 6::12, 0].argmax(1))
    return Recording("demo", env.contract, list(map(ChunkCodec(env.contract).encode, chunks)))
