import numpy as np
import pytest

from mikiri_core.chunk import ChunkCodec
from mikiri_learner.sampler import Sampler
from mikiri_replay.replay import Replay
from mikiri_replay.streams import Producer
from tests.makers import CONTRACT, make_chunk, make_config

RNG = np.random.default_rng(0)


def encoded(numbers):
    return {number: ChunkCodec(CONTRACT).encode(make_chunk(2, seed=number)) for number in numbers}


def sampler_of(store, played, demos=(), **tables):
    config = make_config(**tables)
    Producer(store, "actor:1").write(encoded(played))
    replay = Replay(store, CONTRACT, config.replay, {})
    replay.read()
    return Sampler(replay, list(encoded(demos).values()), CONTRACT, config)


def numbers(draw):
    return [chunk.weights.number for chunk in draw.chunks]


def test_demos_come_first_in_the_share_of_their_steps_and_are_never_evicted(store):
    tables = {"learner": {"round_chunks": 1000}, "replay": {"steps": 60}}
    draw = sampler_of(store, range(1, 100), range(500, 510), **tables).draw(RNG)
    assert draw.demos == pytest.approx(250, abs=50) and len(draw.chunks) == 1000
    assert set(numbers(draw)[: draw.demos]) == set(range(500, 510))
    assert set(numbers(draw)[draw.demos :]) == set(range(70, 100))


def test_the_fresh_share_is_the_newest_chunks_once_each(store):
    draw = sampler_of(store, range(1, 100), learner={"fresh_share": 0.5}).draw(RNG)
    assert numbers(draw)[:4] == [96, 97, 98, 99] and len(draw.chunks) == 8


def test_full_correction_weighs_a_chunk_by_the_inverse_of_its_chance(store):
    replay = {"priority": 1, "priority_correction": 1}
    sampler = sampler_of(store, [1, 2], learner={"round_chunks": 100}, replay=replay)
    draw = sampler.draw(RNG)
    sampler.learn(draw, np.where(np.array(numbers(draw)) == 1, 1.0, 4.0))
    draw = sampler.draw(RNG)
    weights = dict(zip(numbers(draw), draw.weights, strict=True))
    assert weights == pytest.approx({1: 1, 2: 0.25}, abs=0.01)
    assert numbers(draw).count(2) == pytest.approx(80, abs=12)
