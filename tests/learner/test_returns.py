import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mikiri_learner.optim import Muon, orthogonalised
from mikiri_learner.returns import lambda_returns, squash, unsquash, vtrace
from tests.learner.literal import literal_lambda_return, literal_vtrace

SEEDS, LAMBDAS = st.integers(0, 2**32), st.sampled_from([0, 0.3, 0.8, 1])


def padded_play(seed):
    """Values, rewards, discounts and a mask for three rows, and each step as (row, t, length)."""
    rng = np.random.default_rng(seed)
    v, r = rng.normal(size=(3, 10)), rng.normal(size=(3, 9))
    discount = 0.9 * (rng.random((3, 9)) > 0.2)
    lengths = rng.integers(1, 10, 3)
    steps = [(row, t, length) for row, length in enumerate(lengths) for t in range(length)]
    return *map(torch.from_numpy, (v, r, discount, np.arange(9) < lengths[:, None])), steps


@given(SEEDS, LAMBDAS, st.sampled_from([1, 3, 32]))
def test_lambda_returns_equal_the_weighted_sum_of_n_step_returns(seed, lambda_, n):
    v, r, discount, is_step, steps = padded_play(seed)
    fast = lambda_returns(r, discount, v[:, 1:], is_step, lambda_, n)
    for row, t, length in steps:
        rest = (x[row, t : min(length, t + n)].tolist() for x in (r, discount, v[:, 1:]))
        assert fast[row, t].item() == pytest.approx(literal_lambda_return(*rest, lambda_), abs=1e-9)


@given(SEEDS, LAMBDAS)
def test_vtrace_equals_the_papers_sum(seed, lambda_):
    v, r, discount, is_step, steps = padded_play(seed)
    ratio = torch.from_numpy(np.random.default_rng(seed).lognormal(size=(3, 9)))
    vs, q = vtrace(v[:, :-1], r, discount, v[:, 1:], ratio.clamp(max=1), is_step, lambda_)

    def slow(row, t, length):
        rest = (x[row, t:length].tolist() for x in (r, discount, ratio))
        return literal_vtrace(v[row, t : length + 1].tolist(), *rest, lambda_)

    for row, t, length in steps:
        assert vs[row, t].item() == pytest.approx(slow(row, t, length), abs=1e-9)
        after = lambda_ * slow(row, t + 1, length) + (1 - lambda_) * v[row, t + 1]
        assert abs(q[row, t] - r[row, t] - discount[row, t] * after) < 1e-9


@given(SEEDS)
def test_on_policy_vtrace_is_the_n_step_return(seed):
    v, r, discount, is_step, steps = padded_play(seed)
    vs, _ = vtrace(v[:, :-1], r, discount, v[:, 1:], torch.ones_like(r), is_step, 1)
    for row, t, length in steps:
        n_step = v[row, length]
        for k in reversed(range(t, length)):
            n_step = r[row, k] + discount[row, k] * n_step
        assert vs[row, t].item() == pytest.approx(n_step.item(), abs=1e-9)


@given(st.floats(-1e6, 1e6, width=32))
def test_unsquash_undoes_squash(value):
    assert unsquash(squash(torch.tensor(value))).item() == pytest.approx(value, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("shape", [(16, 200), (200, 16)])
def test_orthogonalising_keeps_directions_and_evens_out_their_sizes(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 50
    u, _, vt = torch.linalg.svd(matrix, full_matrices=False)
    sizes = u.T @ orthogonalised(matrix[None])[0] @ vt.T
    assert sizes.diag().min() > 0.6 and sizes.diag().max() < 1.25
    torch.testing.assert_close(sizes, sizes.diag().diag(), atol=1e-3, rtol=0)


def test_muon_moves_a_kernel_as_pytorchs_moves_the_same_matrix():
    torch.manual_seed(0)
    kernel = torch.zeros(8, 4, 3, 3).contiguous(memory_format=torch.channels_last)
    matrix = torch.zeros(8, 36)
    ours = Muon([kernel], 0, torch.float32)
    theirs = torch.optim.Muon([matrix], 0.1, weight_decay=0, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        kernel.grad = torch.randn_like(kernel)
        matrix.grad = kernel.grad.flatten(1)
        ours.step(torch.tensor(0.1))
        theirs.step()
    assert (kernel.flatten(1) - matrix).norm() < 0.05 * matrix.norm()
