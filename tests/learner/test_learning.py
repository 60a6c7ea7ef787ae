"""Each algorithm really learns a toy task, through a real Redis."""

from collections import deque
from statistics import fmean

import numpy as np
import pytest

from mikiri_actors.actor import Actor
from mikiri_actors.envs.base import Outcome, TimeStep
from mikiri_actors.envs.emulators import open_emulator
from mikiri_actors.link import PacedLink
from mikiri_cluster.workers.pool import WorkerFactory
from mikiri_core.chunk import Chunk
from mikiri_core.config.schema import merged
from mikiri_core.spec import Observation
from mikiri_learner.algorithms import make_policy, new_manifest
from mikiri_learner.messages import LearnerInit
from mikiri_replay.run_state import stored_version, weights_other_than
from tests.makers import FRESH, cue_demo, make_config, make_factory, make_spec

AC = {"learner": {"algo": "ac", "fresh_share": 0.5}, "explore": {"start": 0, "final": 0}}
RAINBOW = {
    "learner": {"trace_decay": 1, "optimiser": "adam"},
    "dqn": {"target_updates": 20, "double_q": True, "n_step": 3},
    "replay": {"priority": 0.6},
}


class LateLink(PacedLink):
    """Hands its actor the weights of some versions ago, and notes how old those were."""

    def __init__(self, store, spec, versions):
        super().__init__(store, "late:1", spec, 64, 4)
        self.lags = []
        self._late = deque(maxlen=versions + 1)

    def sync(self, version):
        super().sync(version)
        self._newest = stored_version(self._store)
        if self._newest and (not self._late or self._late[-1][0] != self._newest):
            self._late.append((self._newest, weights_other_than(self._store, None)))
        return self._late[0][1] if self._late and self._late[0][0] != version else None

    def send(self, chunks: list[Chunk]):
        self.lags += [self._newest.number - chunk.weights.number for chunk in chunks]
        super().send(chunks)


def last_scores(store, redis_url, config, env_steps, stale=0, demos=()):
    factory = make_factory(store, redis_url, config)
    learner = factory.learner(1, FRESH, LearnerInit(demos=demos))
    link = LateLink(store, factory.manifest.spec, stale)
    actor = Actor(open_emulator(config.env, 4, 0), make_policy(factory.manifest, "fp32", 0), link)
    while learner.env_steps < env_steps:
        actor.step()
        while learner.step():
            pass
    assert min(link.lags[-40:]) >= stale
    return fmean(finished.episode.score for finished in learner.report(FRESH).episodes[-40:])


@pytest.mark.parametrize(
    ("tables", "stale"),
    [({}, 0), (RAINBOW, 0), (AC, 0), (AC, 10)],
    ids=["dqn", "rainbow", "ac", "stale"],
)
def test_the_toy_is_learned(store, redis_url, tables, stale):
    config = make_config(**merged(tables, {"learner": {"gamma": 0.5}}))
    assert last_scores(store, redis_url, config, 4000, stale) > 9


@pytest.mark.parametrize("algo", ["dqn", "ac"])
def test_the_first_games_copy_the_demos_even_where_those_earned_nothing(store, redis_url, algo):
    learner = {"algo": algo, "imitation_passes": 30, "warmup_steps": 10_000}
    config = make_config(learner=learner, explore={"start": 0, "final": 0})
    demo = cue_demo(config)
    assert last_scores(store, redis_url, config, 400, demos=(demo,)) > 9


class Cockpit:
    """Two groups must both answer, and each cue is in another input. Chance earns about 0.2.

    The rear camera says where to move, unless the mask forbids that: then staying pays. Whether to
    fire was in the readings a step ago, which a stack of one has forgotten.
    """

    count = 8
    spec = make_spec(
        {"front": (36, 36, 1), "rear": (36, 36, 1)},
        {"cue": 1},
        {"move": "nlr", "fire": "ny"},
        stack=1,
        reward_terms=("score",),
    )

    def __init__(self):
        self._rng, self._actions, self._cue = np.random.default_rng(0), None, np.zeros(8, int)
        self.rewards = []

    def poll(self):
        actions, outcome = self._actions, None
        if actions is not None:
            assert self._mask[np.arange(8), actions[:, 0]].all()
            self.rewards.append((actions == self._answer).all(1).astype(float))
        side, fires, self._cue = (
            self._rng.integers(2, size=8),
            self._cue,
            self._rng.integers(2, size=8),
        )
        self._mask = np.ones((8, 5), bool)
        self._mask[np.arange(8), 1 + side] = is_open = self._rng.random(8) < 0.7
        self._answer = np.stack([(1 + side) * is_open, fires], 1)
        rear = 200 * (np.arange(36)[None, None, :, None] // 18 == side[:, None, None, None])
        rear = rear.repeat(36, 1).astype(np.uint8)
        front = np.broadcast_to(200 * is_open[:, None, None, None], rear.shape).astype(np.uint8)
        seen = Observation((front, rear), np.float32(2 * self._cue[:, None] - 1), self._mask)
        if actions is not None:
            points = self.rewards[-1]
            outcome = Outcome(actions, points[:, None], points, np.zeros(8, bool), seen, [])
        return TimeStep(outcome, seen)

    def act(self, actions):
        self._actions = actions


@pytest.mark.parametrize("tables", [{}, AC], ids=["dqn", "ac"])
def test_groups_masks_two_images_and_memory_are_learned_together(store, redis_url, tables):
    learner = {"gamma": 0, "samples_per_step": 8, "batch_size": 128}
    config = make_config(**merged(tables, {"learner": learner, "network": {"memory": True}}))
    env, manifest = Cockpit(), new_manifest(config, Cockpit.spec, store.run_id)
    learner = WorkerFactory(config, manifest, redis_url).learner(1, FRESH, LearnerInit())
    actor = Actor(env, make_policy(manifest, "fp32", 0), PacedLink(store, "a:1", env.spec, 64, 8))
    while learner.env_steps < 8000:
        actor.step()
        while learner.step():
            pass
    assert np.mean(env.rewards[-50:]) > 0.9 and not learner.report(FRESH).problems
