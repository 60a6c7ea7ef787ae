import pytest

from mikiri_cluster.layout import lay_out
from tests.makers import make_config


@pytest.mark.parametrize(
    ("actors", "node_cpus", "gpus", "expected"),
    [
        ("auto", [1], 0, (1, 1, 0, 0.5)),
        ("auto", [2], 0, (1, 1, 0, 1)),
        ("auto", [8], 0, (4, 4, 0, 1)),
        ("auto", [8], 1, (7, 1, 1, 1)),
        ("auto", [2] * 20, 0, (8, 2, 0, 1)),
        (4, [2], 0, (4, 1, 0, 0.3333)),
    ],
)
def test_workers_are_laid_out_so_that_all_can_be_scheduled(actors, node_cpus, gpus, expected):
    config = make_config(env={"count": 32}, cluster={"actors": actors})
    assert lay_out(config, node_cpus, gpus) == expected
