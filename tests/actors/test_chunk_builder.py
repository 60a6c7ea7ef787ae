import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from mikiri_actors.actor import Actor
from mikiri_actors.envs.emulators import open_emulator
from mikiri_actors.screen.actor import NoRun
from mikiri_core.chunk import End, WeightsVersion
from mikiri_learner.algorithms import make_policy, new_manifest
from tests.makers import make_config


def record(steps, count, length, stack=4, cuts=(), **tables):
    """The chunks of some Counter episodes, the stacks of (episode, step) seen, and the policy."""
    config = make_config("Counter", env={"stack": stack, "options": {"length": length}}, **tables)
    env, chunks, seen = open_emulator(config.env, count, seed=0), [], []
    policy = make_policy(new_manifest(config, env.spec), "fp32", 0)
    policy.version, policy.epsilon = WeightsVersion(1, 1), 0.0
    policy.network.register_forward_pre_hook(
        lambda _, inputs: seen.extend(inputs[0].readings.tolist())
    )
    actor, poll, numbers = (
        Actor(env, policy, NoRun(chunks.append)),
        env.poll,
        iter(range(steps + 1)),
    )
    env.poll = lambda: poll()._replace(interrupted=next(numbers) in cuts)
    for _ in range(steps + 1):
        actor.step()
    actor.close()
    return chunks, seen[: steps * count], policy


@given(
    st.integers(1, 5),
    st.integers(1, 70),
    st.integers(1, 5),
    st.sets(st.integers(0, 69), max_size=3),
)
def test_no_stack_crosses_two_episodes_and_chunks_hold_what_was_seen(count, length, stack, cuts):
    chunks, seen, _ = record(70, count, length, stack, cuts)
    stored = [c.readings[t : t + stack].tolist() for c in chunks for t in range(len(c))]
    assert sorted(stored) == sorted(seen) and len(seen) == 70 * count
    for chunk in chunks:
        episodes, steps = chunk.readings.T
        assert len(set(episodes)) == 1
        assert (np.diff(steps[stack - 1 :]) == 1).all()
        assert (steps[-1] == length) == chunk.end.ends_episode


def test_an_episode_is_scored_whole_and_unclipped_across_chunks_and_cuts():
    chunks, _, _ = record(100, count=1, length=50, cuts={40})
    assert [(len(chunk), chunk.end) for chunk in chunks] == [
        (32, End.FULL),
        (8, End.CUT),
        (10, End.TERMINAL),
        (32, End.FULL),
        (18, End.TIMEOUT),
    ]
    first, second = (
        100 * sum(range(51)) + sum(chunk.actions.sum() for chunk in part)
        for part in (chunks[:3], chunks[3:])
    )
    assert [c.episode for c in chunks if c.episode] == [
        (first, 50, "terminal"),
        (second, 50, "timeout"),
    ]


def test_first_chunks_are_staggered():
    chunks, _, _ = record(32, count=4, length=99)
    assert [len(chunk) for chunk in chunks if chunk.end == End.FULL] == [8, 16, 24, 32]


def test_a_chunk_alone_replays_to_the_probabilities_that_its_actor_had():
    network = {"memory": True, "separate_critic": True}
    chunks, _, policy = record(120, 3, 50, cuts={60}, learner={"algo": "ac"}, network=network)
    for chunk in chunks:
        row = chunk.readings[None], chunk.previous_actions[None], chunk.state[None]
        log_pi = policy.preferences((chunk.images[0][None],), *row)[0, :-1, 0].log_softmax(1)
        ours = log_pi.gather(1, torch.tensor(chunk.actions).long())
        np.testing.assert_allclose(ours, chunk.log_probs, atol=1e-5)
        assert chunk.state.any() == (chunk.readings[0, 1] != chunk.readings[3, 1])
