"""What one Redis and one learner take in, from producers that replay a run's best game."""

import argparse
import itertools
import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from mikiri_actors.link import CHUNKS_PER_WRITE
from mikiri_cluster.redis_server import RedisServer
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.chunk import CHUNK_STEPS, WeightsVersion
from mikiri_core.config.run import ReplayConfig
from mikiri_core.process import use_threads
from mikiri_core.recording import Recording
from mikiri_replay.redis_store import RedisStore
from mikiri_replay.replay import Replay
from mikiri_replay.run_state import publish_weights, weights_other_than
from mikiri_replay.store import Store
from mikiri_replay.streams import Producer

SECONDS = 4
EVERYTHING = {"steps": 10**9, "megabytes": 10**6}
FORK = multiprocessing.get_context("fork")


@contextmanager
def fresh_redis() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch, closing(RedisServer(Path(scratch))) as redis:
        yield redis.url


def batches(chunks: list[bytes], size: int) -> Iterator[dict[int, bytes]]:
    numbered = enumerate(itertools.cycle(chunks), 1)
    while True:
        yield dict(itertools.islice(numbered, size))


def produce(url: str, name: str, chunks: list[bytes], start, stop) -> None:
    producer = Producer(RedisStore(url, "run"), name)
    producer.unread()  # Connects.
    start.wait()
    for batch in batches(chunks, CHUNKS_PER_WRITE):
        producer.write(batch)
        if stop.value:
            return


def stored_steps(store: Store) -> int:
    with store.talk() as client:
        pipeline = client.pipeline()
        for name in client.smembers(store.streams):
            pipeline.xlen(store.stream(name.decode()))
        return CHUNK_STEPS * sum(pipeline.execute())


def redis_cpu_s(store: Store) -> float:
    with store.talk() as client:
        used = client.info("cpu")
    return used["used_cpu_sys"] + used["used_cpu_user"]


def take_in(clip: Recording, producers: int) -> str:
    """Each producer is a process that writes flat out. Then a learner reads what they wrote."""
    with fresh_redis() as url:
        store, start, stop = RedisStore(url, "run"), FORK.Barrier(producers + 1), FORK.RawValue("b")
        crowd = [
            FORK.Process(target=produce, args=(url, f"p{n}:1", clip.encoded, start, stop))
            for n in range(producers)
        ]
        for process in crowd:
            process.start()
        start.wait()
        time.sleep(1)
        before, cpu_s, began = stored_steps(store), redis_cpu_s(store), time.monotonic()
        time.sleep(SECONDS)
        steps, cpu_s = stored_steps(store) - before, redis_cpu_s(store) - cpu_s
        elapsed, stop.value = time.monotonic() - began, 1
        for process in crowd:
            process.join()
            assert process.exitcode == 0

        replay, began = (
            Replay(store, clip.codec(), ReplayConfig(**EVERYTHING), {}),
            time.monotonic(),
        )
        while time.monotonic() < began + SECONDS / 2 and replay.read():
            pass
        read = replay.index.steps / (time.monotonic() - began)
    return f"| {producers} | {steps / elapsed:,.0f} | {cpu_s / elapsed:.0%} | {read:,.0f} |"


def sample_costs(clip: Recording, sizes: list[int]) -> Iterator[str]:
    rng, rounds = np.random.default_rng(0), 100
    with fresh_redis() as url:
        store = RedisStore(url, "run")
        producer, writes = Producer(store, "p:1"), batches(clip.encoded, 125)
        replays = [
            Replay(store, clip.codec(), ReplayConfig(**EVERYTHING, priority=priority), {})
            for priority in (0, 0.6)
        ]
        for size in sizes:
            while replays[0].index.steps < size:
                producer.write(next(writes))
                for replay in replays:
                    while replay.read():
                        pass
            costs = []
            for replay in replays:
                began = time.monotonic()
                for _ in range(rounds):
                    drawn = replay.index.draw(64, rng)
                    places = [place for place, _ in replay.fetch(dict(drawn))]
                    replay.index.note_errors(places, rng.random(len(places)))
                costs.append(f"{1e6 * (time.monotonic() - began) / (rounds * 64):.0f} µs")
            yield f"| {size:,} | {' | '.join(costs)} |"


def learn_and_broadcast(folder: RunFolder, clip: Recording) -> Iterator[str]:
    use_threads(1)
    from mikiri_core.policy import pack_weights
    from mikiri_learner.buffer import NO_SLOT
    from mikiri_learner.sampler import Sample
    from mikiri_learner.trainer import Hyperparameters, Trainer

    config, rng = folder.config(), np.random.default_rng(0)
    trainer, count = Trainer(config, folder.manifest()), config.learner.round_chunks
    for key, chunk in zip(range(count), itertools.cycle(clip.chunks())):
        trainer.buffer.add(key, chunk)
    sample = Sample(
        trainer.buffer.slots(range(count)), np.ones(count, np.float32), np.full(count, NO_SLOT)
    )
    numbers = Hyperparameters(1e-4, config.learner.gamma, (1,) * len(clip.spec.reward_terms))
    trainer.train(sample, numbers, rng)
    began = time.monotonic()
    samples = sum(trainer.train(sample, numbers, rng) for _ in range(10))
    trainer.finished()
    steps = samples / (time.monotonic() - began) / config.learner.first_pace
    yield f"One learner thread ({trainer.hardware}) trains on {steps:,.0f} env steps a second."

    weights = pack_weights(
        trainer.algorithm.average.arrays(), trainer.algorithm.average.spec, 0, WeightsVersion(1, 1)
    )
    with fresh_redis() as url:
        store = RedisStore(url, "run")
        publish_weights(store, WeightsVersion(1, 1), weights)
        cpu_s = redis_cpu_s(store)
        for _ in range(1000):
            weights_other_than(store, None)
        each_ms = redis_cpu_s(store) - cpu_s
    yield f"Weights are {len(weights) / 1e6:.1f} MB, and a fetch costs Redis {each_ms:.2f} ms."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--producers", type=int, nargs="+", default=[1, 4, 16, 64, 256])
    parser.add_argument("--stored", type=int, nargs="+", default=[10**5, 10**6, 10**7])
    args = parser.parse_args()
    folder = RunFolder(args.run)
    clip = Recording.read(folder.clip("best"))
    whole = [d for d, c in zip(clip.encoded, clip.chunks(), strict=True) if len(c) == CHUNK_STEPS]
    clip = clip._replace(encoded=whole)

    print(f"{len(whole)} chunks of {np.mean(list(map(len, whole))):,.0f} bytes\n")
    print("| Producers | Steps a second into Redis | Of a core for Redis | Read by a learner |")
    for producers in args.producers:
        print(take_in(clip, producers), flush=True)
    print("\n| Stored steps | A uniform draw of a chunk | A prioritised one |")
    print(*sample_costs(clip, args.stored), "", *learn_and_broadcast(folder, clip), sep="\n")


if __name__ == "__main__":
    main()
