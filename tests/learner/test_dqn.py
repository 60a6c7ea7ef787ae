import numpy as np
import pytest
import torch

from mikiri_core.chunk import End
from mikiri_core.networks.inputs import ObservationBatch
from mikiri_core.networks.network import Network
from mikiri_learner.algorithms import dqn
from mikiri_learner.algorithms.base import Outputs
from mikiri_learner.batch import BatchMaker, shifted
from mikiri_learner.returns import squash, unsquash
from tests.learner.literal import literal_lambda_return
from tests.makers import CONTRACT, MANIFEST, make_chunk, make_config


def targets_of(network, chunks, trained=None, dqn_settings=(), **settings):
    config = make_config(learner=settings, dqn=dict(dqn_settings))
    make_batch = BatchMaker(CONTRACT, config.learner, torch.device("cpu"))
    batch = make_batch(chunks, np.random.default_rng(0))

    outputs = Outputs(network(*batch.seen), lambda: trained(*batch.seen))
    return dqn.targets(outputs, batch, config).value


def always(*values):
    return lambda blocks, vectors: torch.tensor(values).expand(len(blocks), 33, 2)


always_ten = always(10.0, 10.0)


def quiet_chunk(steps, end, **fields):
    return make_chunk(steps, end, rewards=np.zeros((steps, 2), np.float32), **fields)


def test_a_time_out_bootstraps_and_a_death_does_not():
    ends = End.TERMINAL, End.TIMEOUT, End.CUT, End.FULL
    targets = targets_of(always_ten, [quiet_chunk(5, end) for end in ends], gamma=0.9)
    assert targets[:, 4].tolist() == pytest.approx([0, 9, 9, 9])


@pytest.mark.parametrize(("ends_return", "expected"), [(True, 0), (False, 9)])
def test_whether_a_lost_life_ends_the_return_is_the_learners_choice(ends_return, expected):
    chunk = quiet_chunk(3, End.FULL, life_lost=np.array([False, True, False]))
    targets = targets_of(
        always_ten, [chunk], gamma=0.9, trace_decay=0, life_ends_return=ends_return
    )
    assert targets[0, :3].tolist() == pytest.approx([9, expected, 9])


def test_a_life_penalty_is_not_clipped():
    chunk = quiet_chunk(3, End.TERMINAL, life_lost=np.array([True, False, True]))
    targets = targets_of(always_ten, [chunk], gamma=0, life_penalty=10)
    assert targets[0, :3].tolist() == [-10, 0, -10]


@pytest.mark.parametrize(("double", "expected"), [(False, 7), (True, 3)])
def test_double_q_values_the_action_that_the_trained_weights_pick(double, expected):
    settings = {"double_q": double, "action_gap": 0}
    chunks = [quiet_chunk(1, End.CUT)]
    assert (
        targets_of(always(3.0, 7.0), chunks, always(9.0, 1.0), settings, gamma=1)[0, 0] == expected
    )


@pytest.mark.parametrize("clip", [True, False])
def test_targets_equal_their_slow_twin_step_by_step(clip):
    torch.manual_seed(0)
    network = Network(MANIFEST, bf16=False).requires_grad_(False)
    network.main.head.weight *= 50
    chunks = [
        make_chunk(32, End.FULL, 1),
        make_chunk(7, End.TERMINAL, 2),
        make_chunk(1, End.CUT, 3),
    ]
    settings = {"gamma": 0.9, "trace_decay": 0.7, "reward_weights": {"y": -2}}
    fast = targets_of(
        network, chunks, dqn_settings={"action_gap": 0.4}, clip_rewards=clip, **settings
    )

    def q_at(chunk, t):
        seen = ObservationBatch.zeros(1, 3, CONTRACT)
        seen.put(0, chunk.frames[t : t + 3], chunk.vectors[t : t + 3])
        return network(*seen)[0, 0]

    for row, chunk in enumerate(chunks):
        q = [q_at(chunk, t) for t in range(len(chunk) + 1)]
        v = [float(each.max() if clip else unsquash(each.max())) for each in q[1:]]
        r = [float(np.clip(x - 2 * y, -1, 1) if clip else x - 2 * y) for x, y in chunk.rewards]
        discount = [0.9] * (len(chunk) - 1) + [0 if chunk.end == End.TERMINAL else 0.9]
        for t, action in enumerate(chunk.actions):
            value = torch.tensor(literal_lambda_return(r[t:], discount[t:], v[t:], 0.7))
            slow = (value if clip else squash(value)) - 0.4 * (q[t].max() - q[t][action])
            assert fast[row, t].item() == pytest.approx(slow.item(), abs=1e-3)


def test_a_shift_moves_all_frames_of_a_chunk_alike_and_no_further_than_asked():
    frames, rng = np.zeros((5, 36, 36, 1), np.uint8), np.random.default_rng(0)
    frames[:, 10, 20] = 255
    places = set()
    for _ in range(200):
        (place,) = {(y, x) for _, y, x, _ in np.argwhere(shifted(frames, 2, rng)).tolist()}
        places.add(place)
    assert places == {(y, x) for y in range(8, 13) for x in range(18, 23)}
