import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mikiri_learner.muon import Muon, orthogonalised
from mikiri_learner.returns import lambda_returns, squash, unsquash
from tests.learner.literal import literal_lambda_return


@given(st.integers(0, 2**32), st.sampled_from([0, 0.3, 0.8, 1]))
def test_lambda_returns_equal_the_weighted_sum_of_n_step_returns(seed, lambda_):
    rng = np.random.default_rng(seed)
    r, v = rng.normal(size=(2, 3, 9))
    discount = 0.9 * (rng.random((3, 9)) > 0.2)
    lengths = rng.integers(1, 10, 3)
    is_step = np.arange(9) < lengths[:, None]
    fast = lambda_returns(*map(torch.from_numpy, (r, discount, v, is_step)), lambda_)
    for row, length in enumerate(lengths):
        for t in range(length):
            rest = row, slice(t, length)
            slow = literal_lambda_return(r[rest], discount[rest], v[rest], lambda_)
            assert fast[row, t].item() == pytest.approx(slow, abs=1e-5)


@given(st.floats(-1e6, 1e6, width=32))
def test_unsquash_undoes_squash(value):
    assert unsquash(squash(torch.tensor(value))).item() == pytest.approx(value, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("shape", [(16, 200), (200, 16)])
def test_orthogonalising_keeps_directions_and_evens_out_their_sizes(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 50
    u, _, vt = torch.linalg.svd(matrix, full_matrices=False)
    sizes = u.T @ orthogonalised(matrix) @ vt.T
    assert sizes.diag().min() > 0.6 and sizes.diag().max() < 1.25
    torch.testing.assert_close(sizes, sizes.diag().diag(), atol=1e-3, rtol=0)


def test_muon_moves_a_kernel_as_pytorchs_moves_the_same_matrix():
    torch.manual_seed(0)
    kernel = torch.zeros(8, 4, 3, 3).contiguous(memory_format=torch.channels_last)
    matrix = torch.zeros(8, 36)
    ours = Muon([kernel], torch.float32)
    ours.param_groups[0]["lr"] = 0.1
    theirs = torch.optim.Muon([matrix], 0.1, weight_decay=0, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        kernel.grad = torch.randn_like(kernel)
        matrix.grad = kernel.grad.flatten(1)
        ours.step()
        theirs.step()
    assert (kernel.flatten(1) - matrix).norm() < 0.05 * matrix.norm()
