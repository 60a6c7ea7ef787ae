"""Redis memory for a million Breakout steps, played by a run's newest checkpoint."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from mikiri_cluster.redis_server import RedisServer
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.workers.pool import WorkerFactory
from mikiri_core.config.schema import merged
from mikiri_core.process import use_threads
from mikiri_learner.messages import Count, LearnerCommand


def measure(folder: RunFolder, steps: int) -> None:
    use_threads(1)
    # A warm-up that never ends keeps the weights as they are, and the whole core for playing.
    changes = {
        "learner": {"warmup_steps": 2 * steps},
        "replay": {"steps": 2 * steps},
        "explore": {"steps": 1},
        "budget": {"minutes": None, "steps": None},
    }
    config = folder.config()
    config = config.model_validate(merged(config.model_dump(), changes))
    with tempfile.TemporaryDirectory() as scratch, closing(RedisServer(Path(scratch))) as redis:
        factory = WorkerFactory(config, folder.manifest(), redis.url)
        learner = factory.learner(1, LearnerCommand(Count({}, 1), 0, False), folder.learner_init())
        actor = factory.actor(2, 0, 1)
        while learner.env_steps < steps:
            if not actor.step():
                learner.step()
        with factory.store().talk() as client:
            memory = client.info("memory")
    used, resident = memory["used_memory"] / 1e6, memory["used_memory_rss"] / 1e6
    print(f"{learner.env_steps:,} steps: Redis uses {used:.1f} MB, {resident:.1f} MB resident")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--steps", type=int, default=1_000_000)
    args = parser.parse_args()
    measure(RunFolder(args.run), args.steps)
