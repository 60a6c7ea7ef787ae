"""Configs, manifests and chunks for tests."""

import numpy as np

from mikiri_actors.emulators import contract_of, open_emulator
from mikiri_actors.recorder import Recorder
from mikiri_cluster.crew import Plan
from mikiri_core.chunk import Chunk, ChunkCodec, End, Game, Token
from mikiri_core.config import Config, NetworkConfig
from mikiri_core.manifest import Contract, Manifest
from mikiri_core.recording import Recording
from mikiri_core.schema import merged
from mikiri_learner.messages import Count, Orders

CONTRACT = Contract(
    game="toy", frame=(36, 36, 1), vector=2, stack=3, actions=("a", "b"), reward_terms=("x", "y")
)
MANIFEST = Manifest(run_id="toy", contract=CONTRACT, network=NetworkConfig(hidden=32))
FRESH = Orders(Count({}, 0), wall_s=0, checkpoint=False)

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


def make_plan(store, redis_url, config):
    manifest = Manifest(
        run_id=store.run_id, contract=contract_of(config.env), network=config.network
    )
    return Plan(config, manifest, redis_url)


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
        "weights": Token(1, seed),
        "game": Game(float(seed), steps, "over") if end.ends_game else None,
    }
    return Chunk(**drawn | fields)


def cue_demo(config, games=20):
    """A script's perfect play of the Cue toy, with its rewards left out."""
    source = open_emulator(config.env, 1, 0)
    recorder, chunks = Recorder(source.contract, 1), []
    while len(chunks) < games:
        outcome, observation, *_ = source.poll()
        if outcome:
            unpaid = outcome._replace(rewards=0 * outcome.rewards)
            chunks += recorder.record(unpaid, np.zeros(1), Token(0, 0))
        recorder.stacks(observation)
        source.act(observation.frames[:, 0, 6::12, 0].argmax(1))
    return Recording("demo", source.contract, list(map(ChunkCodec(source.contract).encode, chunks)))
