import secrets
from contextlib import closing, suppress

import psutil
import pytest
from hypothesis import settings

from mikiri_cluster.redis_server import RedisServer
from mikiri_core.process import use_threads
from mikiri_replay.redis_store import RedisStore
from tests import command

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
use_threads(1)


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with closing(RedisServer(tmp_path_factory.mktemp("redis"))) as server:
        yield server.url


@pytest.fixture
def own_redis(tmp_path):
    """A server that the test may kill."""
    with closing(RedisServer(tmp_path / "own-redis")) as server:
        yield server


@pytest.fixture
def store(redis_url):
    with closing(RedisStore(redis_url, secrets.token_hex(4))) as store:
        yield store


@pytest.fixture
def launch():
    """Starts `mikiri` in the background, and kills it at the end if the test has not."""
    processes = []

    def start(*arguments, **options):
        processes.append(command.start(*arguments, **options))
        return processes[-1]

    yield start
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()
