"""Each algorithm really learns a toy task, through a real Redis."""

from collections import deque
from statistics import fmean

import pytest

from mikiri_actors.actor import Actor
from mikiri_actors.envs.emulators import open_emulator
from mikiri_actors.link import PacedLink
from mikiri_core.chunk import Chunk
from mikiri_core.config.schema import merged
from mikiri_core.policy import Policy
from mikiri_learner.messages import LearnerInit
from mikiri_replay.run_state import stored_version, weights_other_than
from tests.makers import FRESH, cue_demo, make_config, make_factory

AC = {"learner": {"algo": "ac", "fresh_share": 0.5}, "explore": {"start": 0, "final": 0}}
RAINBOW = {
    "learner": {"trace_decay": 1, "optimiser": "adam"},
    "dqn": {"target_updates": 20, "double_q": True, "n_step": 3},
    "replay": {"priority": 0.6},
}


class LateLink(PacedLink):
    """Hands its actor the weights of some versions ago, and notes how old those were."""

    def __init__(self, store, contract, versions):
        super().__init__(store, "late:1", contract, 64, 4)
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
    link = LateLink(store, factory.manifest.contract, stale)
    actor = Actor(open_emulator(config.env, 4, 0), Policy(factory.manifest, "fp32", 0), link)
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
    assert last_scores(store, redis_url, config, 400, demos=tuple(demo.encoded)) > 9
