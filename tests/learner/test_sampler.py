import numpy as np
import pytest
import torch

from mikiri_core.chunk import ChosenBy, ChunkCodec
from mikiri_core.recording import Recording
from mikiri_learner.buffer import Buffer
from mikiri_learner.sampler import Sampler
from mikiri_replay.replay import Replay
from mikiri_replay.streams import Producer
from tests.makers import SPEC, make_chunk, make_config, make_network

RNG = np.random.default_rng(0)


def encoded(numbers, by_person=()):
    """Each chunk's readings hold its number."""
    chunks = {n: make_chunk(2, readings=np.full((5, 2), n, np.float32)) for n in numbers}
    for number in by_person:
        chunks[number].chosen_by[:] = ChosenBy.PERSON
    return {number: ChunkCodec(SPEC).encode(chunk) for number, chunk in chunks.items()}


class Rig:
    def __init__(self, store, played, demos=(), by_person=(), **tables):
        config = make_config(**tables)
        self.buffer = Buffer(make_network(), config, torch.device("cpu"))
        replay = Replay(store, ChunkCodec(SPEC), config.replay, {})
        demo = Recording("demo", SPEC, list(encoded(demos).values()))
        self.sampler = Sampler(replay, self.buffer, [demo], SPEC, config)
        Producer(store, "actor:1").write(encoded(played, by_person))
        replay.read(self.sampler.keep)

    def numbers(self):
        self.sample = self.sampler.sample(RNG)
        self.batch = self.buffer.gather(torch.tensor(self.sample.slots), 1, torch.ones(2))
        return self.batch.observations.readings[:, 0, 0].int().tolist()


def test_demos_come_first_in_the_share_of_their_steps_and_are_never_evicted(store):
    tables = {"learner": {"round_chunks": 1000}, "replay": {"steps": 60}}
    rig = Rig(store, range(1, 100), range(500, 510), **tables)
    numbers = rig.numbers()
    demos = 1000 - len(rig.sample.places)
    assert demos == pytest.approx(250, abs=50) and len(numbers) == 1000
    assert set(numbers[:demos]) == set(range(500, 510))
    assert set(numbers[demos:]) == set(range(70, 100))
    assert rig.batch.steps.by_person[:, 0, 0].tolist() == [number >= 500 for number in numbers]


def test_the_fresh_share_takes_each_new_chunk_once_and_passes_none_over(store):
    rig = Rig(store, range(1, 13), learner={"fresh_share": 0.5})
    rounds = [rig.numbers() for _ in range(3)]
    assert [number for each in rounds for number in each[:4]] == list(range(12, 0, -1))
    assert {len(each) for each in rounds} == {8}


def test_what_a_person_played_is_in_every_round_up_to_half_of_it(store):
    rig = Rig(store, range(1, 200), by_person=[7, 90])
    assert all({7, 90} <= set(rig.numbers()) for _ in range(5))
    by_person = rig.batch.steps.by_person[:, 0, 0].tolist()
    assert by_person[:2] == [True, True] and not all(by_person)


def test_full_correction_weighs_a_chunk_by_the_inverse_of_its_chance(store):
    replay = {"priority": 1, "priority_correction": 1}
    rig = Rig(store, [1, 2], learner={"round_chunks": 100}, replay=replay)
    errors = np.where(np.array(rig.numbers()) == 1, 1.0, 4.0)
    rig.sampler.learn(rig.sample, errors)
    numbers = rig.numbers()
    importance = dict(zip(numbers, rig.sample.importance, strict=True))
    assert importance == pytest.approx({1: 1, 2: 0.25}, abs=0.01)
    assert numbers.count(2) == pytest.approx(80, abs=12)


def test_a_buffered_chunk_is_not_fetched_again_and_an_evicted_one_frees_its_room(store):
    rig = Rig(store, range(1, 100), replay={"steps": 40})
    assert len(rig.buffer) == 20
    with store.talk() as client:
        client.delete(store.stream("actor:1"))
    assert {number for _ in range(50) for number in rig.numbers()} == set(range(80, 100))
    assert rig.sample.slots.max() < 20


def test_past_the_buffers_cap_redis_serves_the_rest(store):
    rig, seen = Rig(store, range(1, 61), cluster={"buffer_megabytes": 0.5}), set()
    for _ in range(100):
        numbers = rig.numbers()
        assert numbers == [place + 1 for place in rig.sample.places]
        seen.update(numbers)
    assert seen == set(range(1, 61)) and len(rig.buffer) == 10  # A slot takes 47 kB.


def test_when_redis_has_lost_all_that_is_not_buffered_the_rest_still_makes_a_round(store):
    rig = Rig(store, range(1, 61), cluster={"buffer_megabytes": 0})
    with store.talk() as client:
        client.delete(store.stream("actor:1"))
    assert len(numbers := rig.numbers()) == 8 and set(numbers) <= set(range(53, 61))
