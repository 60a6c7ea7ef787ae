import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mikiri_actors.chunk_builder import ChunkBuilder
from mikiri_actors.envs.emulators import open_emulator
from mikiri_core.chunk import End, WeightsVersion
from tests.makers import make_config


def record(steps, count, length, stack=4, cuts=()):
    """The chunks of some Counter games, and the stacks of (game, step) that the agent saw."""
    env = make_config("Counter", env={"stack": stack, "options": {"length": length}}).env
    source = open_emulator(env, count, seed=0)
    builder = ChunkBuilder(source.contract, count)
    chunks, seen, turn = [], [], source.poll()
    for step in range(steps):
        if step in cuts:
            chunks += builder.cut(WeightsVersion(1, 1))
        seen += builder.stacks(turn.observation)[1].tolist()
        source.act(np.zeros(count, int))
        turn = source.poll()
        chunks += builder.record(turn.outcome, np.zeros(count, np.float32), WeightsVersion(1, 1))
    return chunks + builder.cut(WeightsVersion(1, 1)), seen


@given(
    st.integers(1, 5),
    st.integers(1, 70),
    st.integers(1, 5),
    st.sets(st.integers(0, 99), max_size=3),
)
def test_no_stack_crosses_two_games_and_chunks_hold_what_the_agent_saw(count, length, stack, cuts):
    chunks, seen = record(100, count, length, stack, cuts)
    stored = [c.vectors[t : t + stack].tolist() for c in chunks for t in range(len(c))]
    assert sorted(stored) == sorted(seen) and len(seen) == 100 * count
    for chunk in chunks:
        games, steps = chunk.vectors.T
        assert len(set(games)) == 1
        assert (np.diff(steps[stack - 1 :]) == 1).all()
        assert (steps[-1] == length) == chunk.end.ends_episode


def test_a_game_is_scored_whole_and_unclipped_across_chunks_and_cuts():
    chunks, _ = record(100, count=1, length=50, cuts={40})
    assert [(len(chunk), chunk.end) for chunk in chunks] == [
        (32, End.FULL),
        (8, End.CUT),
        (10, End.TERMINAL),
        (32, End.FULL),
        (18, End.TIMEOUT),
    ]
    score = 100 * sum(range(51))
    assert [c.episode for c in chunks if c.episode] == [
        (score, 50, "terminal"),
        (score, 50, "timeout"),
    ]


def test_first_chunks_are_staggered():
    chunks, _ = record(32, count=4, length=99)
    assert [len(chunk) for chunk in chunks if chunk.end == End.FULL] == [8, 16, 24, 32]
