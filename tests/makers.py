"""Configs, manifests and chunks for tests."""

import numpy as np

from mikiri_actors.chunk_builder import ChunkBuilder
from mikiri_actors.envs.emulators import open_emulator, spec_of
from mikiri_cluster.workers.pool import WorkerFactory
from mikiri_core.chunk import ChosenBy, Chunk, ChunkCodec, End, Episode, WeightsVersion
from mikiri_core.config.run import NetworkConfig
from mikiri_core.config.schema import merged
from mikiri_core.networks.network import first_network
from mikiri_core.policy import pack_weights
from mikiri_core.recording import Recording
from mikiri_core.spec import ActionGroup, Decision, EnvSpec, Image, Manifest, Reading
from mikiri_learner.algorithms import algorithm_of, checked_config, new_manifest
from mikiri_learner.messages import Count, LearnerCommand


def make_spec(images=(), readings=(), actions=(), **fields):
    """From dicts of shapes, of sizes and of choices, by name."""
    return EnvSpec(
        images=[Image(name=name, shape=shape) for name, shape in dict(images).items()],
        readings=[Reading(name=name, size=size) for name, size in dict(readings).items()],
        actions=[ActionGroup(name=n, choices=tuple(each)) for n, each in dict(actions).items()],
        **{"game": "toy", "stack": 3, "reward_terms": ("x", "y")} | fields,
    )


SPEC = make_spec({"frame": (36, 36, 1)}, {"vector": 2}, {"action": "ab"})
RICH = make_spec(
    {"front": (36, 36, 1), "rear": (36, 40, 3)},
    {"health": 1, "place": 2},
    {"move": "nlr", "fire": "ny"},
)
MANIFEST = Manifest(run_id="toy", algo="dqn", spec=SPEC, network=NetworkConfig(hidden=32))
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
    return checked_config(merged(SMALL, {"env": {"id": toy_id(toy)}}, tables), "the test")


def make_manifest(spec=SPEC, algo="dqn", **network):
    return new_manifest(make_config(learner={"algo": algo}, network=network), spec, "toy")


def make_network(manifest=MANIFEST, bf16=False, seed=0):
    return first_network(manifest, algorithm_of(manifest).heads(manifest.network), bf16, seed)


def make_factory(store, redis_url, config):
    return WorkerFactory(config, new_manifest(config, spec_of(config.env), store.run_id), redis_url)


def make_chunk(steps=32, end=End.FULL, seed=0, spec=SPEC, **fields):
    rng, seen, groups = np.random.default_rng(seed), spec.stack + steps, len(spec.actions)
    sizes = [len(group.choices) for group in spec.actions]
    drawn = {
        "images": tuple(
            rng.integers(256, size=(seen, *i.shape), dtype=np.uint8) for i in spec.images
        ),
        "readings": rng.normal(size=(seen, spec.readings_size)).astype(np.float32),
        "actions": rng.integers(sizes, size=(steps, groups), dtype=np.int32),
        "log_probs": -rng.random((steps, groups), np.float32),
        "rewards": rng.normal(size=(steps, len(spec.reward_terms))).astype(np.float32),
        "previous_action": rng.integers(sizes, dtype=np.int32),
        "masks": np.ones((steps + 1, sum(sizes)), bool),
        "state": np.zeros(0, np.float32),
        "chosen_by": np.full((steps, groups), ChosenBy.AGENT, np.uint8),
        "life_lost": np.zeros(steps, bool),
        "end": end,
        "weights": WeightsVersion(1, seed),
        "episode": Episode(float(seed), steps, "over") if end.ends_episode else None,
    }
    return Chunk(**drawn | fields)


def rich_chunk(steps=32, end=End.FULL, seed=0, state_size=0, spec=RICH):
    """With choices that are masked, groups that were not free, a person's steps and lost lives."""
    chunk, rng = make_chunk(steps, end, seed, spec), np.random.default_rng([seed, 1])
    masks = rng.random(chunk.masks.shape) < 0.7
    allowed = np.vstack([chunk.actions, chunk.previous_action])
    np.put_along_axis(masks, spec.first_choices + allowed, True, 1)
    more = {
        "masks": masks,
        "chosen_by": rng.choice(3, chunk.chosen_by.shape, p=[0.2, 0.6, 0.2]).astype(np.uint8),
        "life_lost": rng.random(steps) < 0.1,
        "state": rng.uniform(-1, 1, state_size).astype(np.float32),
    }
    return make_chunk(steps, end, seed, spec, **more)


def blank_decision(count):
    return Decision(np.zeros((count, 1), int), np.zeros((count, 1)), np.zeros((count, 0)))


def cue_demo(config, episodes=20):
    """A script's perfect play of the Cue toy, with its rewards left out."""
    env = open_emulator(config.env, 1, 0)
    builder, chunks = ChunkBuilder(env.spec, 1), []
    while len(chunks) < episodes:
        outcome, observation, *_ = env.poll()
        if outcome:
            unpaid = outcome._replace(rewards=0 * outcome.rewards)
            chunks += builder.record(unpaid, blank_decision(1), WeightsVersion(0, 0))
        builder.observe(observation)
        env.act(observation.images[0][:, 0, 6::12, 0].argmax(1)[:, None])
    return Recording("demo", env.spec, list(map(ChunkCodec(env.spec).encode, chunks)))


def packed(network, epsilon, version):
    return pack_weights(network.arrays(), network.spec, epsilon, version)
