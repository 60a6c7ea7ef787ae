from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikiri_cluster.workers.layout import Node, best_for_learner, lay_out, place
from tests.makers import make_config

CONFIG = make_config(env={"count": 32})


def machines(*cores, **first):
    return [Node(str(i), "", count, **(first if i == 0 else {})) for i, count in enumerate(cores)]


@pytest.mark.parametrize(
    ("wanted", "nodes", "actors_and_threads"),
    [
        ("auto", machines(1), (1, 1)),
        ("auto", machines(2), (1, 1)),
        ("auto", machines(8), (4, 4)),
        ("auto", machines(8, gpus=1), (7, 1)),
        ("auto", machines(*[2] * 20), (8, 2)),
        ("auto", machines(8, 1, 1, 1, is_for_learner=True), (3, 8)),
        ("auto", machines(8, is_for_learner=True), (1, 8)),
        (4, machines(2), (4, 1)),
        (6, machines(8), (6, 2)),
        (30, machines(2), (16, 1)),
    ],
)
def test_cores_are_shared_between_the_learner_and_the_actors(wanted, nodes, actors_and_threads):
    layout = lay_out(CONFIG, wanted, nodes, best_for_learner(CONFIG, nodes))
    assert (layout.actors, layout.learner_threads) == actors_and_threads


def test_the_learner_takes_a_gpu_unless_it_may_not():
    nodes = machines(4, 16, gpus=1)
    assert best_for_learner(CONFIG, nodes).gpus
    assert not best_for_learner(make_config(cluster={"device": "cpu"}), nodes).gpus


rooms = st.dictionaries(st.sampled_from("abcde"), st.integers(1, 6), min_size=1)


@given(st.integers(0, 40), rooms, rooms)
def test_no_node_is_crowded_while_another_has_room_and_nobody_moves_needlessly(count, room, now):
    places = place(count, room, Counter(now))
    assert places.total() == count and place(count, room, places) == places
    if count <= sum(room.values()):
        assert all(places[node] <= cores for node, cores in room.items())
        could_stay = sum(min(now.get(node, 0), cores) for node, cores in room.items())
        assert (places & Counter(now)).total() == min(count, could_stay)
    else:
        assert all(places[node] >= cores for node, cores in room.items())


@pytest.mark.parametrize(("cores", "actors_and_threads"), [(2, (1, 1)), (6, (2, 5)), (16, (4, 8))])
def test_actors_on_a_gpu_are_few_and_share_its_cores(cores, actors_and_threads):
    config = make_config(env={"count": 32}, cluster={"gpu_actors": True})
    layout = lay_out(config, "auto", nodes := machines(cores, gpus=1), nodes[0])
    assert (layout.actors, layout.gpu_actor_threads) == actors_and_threads
    nodes = machines(cores)
    assert lay_out(config, "auto", nodes, nodes[0]).gpu_actor_threads == 0
