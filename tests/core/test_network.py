import numpy as np
import pytest
import torch
from torch.nn import functional

from mikiri_core.chunk import Token
from mikiri_core.config import NetworkConfig
from mikiri_core.errors import MikiriError
from mikiri_core.network import FrameEncoder, Network, Seen
from mikiri_core.policy import Policy, epsilon_greedy, pack_weights
from tests.makers import CONTRACT, MANIFEST, make_chunk


def seen_of(chunk, contract=CONTRACT):
    seen = Seen.zeros(len(chunk.frames), contract)
    seen.put(0, chunk.frames, chunk.vectors)
    return seen


@pytest.mark.parametrize("gain", [0, 3])
@pytest.mark.parametrize("frame", [(36, 36, 1), (36, 44, 3)])
def test_the_fast_first_layer_equals_a_plain_convolution_of_frame_differences(frame, gain):
    contract = CONTRACT.model_copy(update={"frame": frame})
    chunk = make_chunk(1, contract=contract)
    encoder = FrameEncoder(contract, NetworkConfig(frame_differences=gain))
    pixels = seen_of(chunk, contract).pixels(torch.tensor([[1, 2, 3]]))
    fast = functional.conv2d(pixels.float().permute(0, 3, 1, 2), encoder.first_kernel())

    older, old, new = torch.from_numpy(chunk.frames[1:]).permute(0, 3, 1, 2) / 255
    planes = [gain * (old - older), gain * (new - old), new] if gain else [older, old, new]
    by_block = encoder.first.weight.reshape(-1, 3, 4, 4, frame[2], 2, 2)
    kernel = by_block.permute(0, 1, 4, 5, 2, 6, 3).reshape(-1, 3 * frame[2], 8, 8)
    plain = functional.conv2d(torch.cat(planes)[None], kernel, stride=4)
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)


def test_bf16_gives_nearly_the_values_of_fp32():
    torch.manual_seed(0)
    exact, fast = Network(MANIFEST, bf16=False), Network(MANIFEST, bf16=True)
    fast.load(exact.arrays())
    inputs = seen_of(make_chunk()), torch.arange(33).view(11, 3)
    assert not torch.equal(fast(*inputs), exact(*inputs))
    torch.testing.assert_close(fast(*inputs), exact(*inputs), atol=0.005, rtol=0)


def test_a_policy_plays_the_best_action_of_the_weights_that_it_loaded():
    torch.manual_seed(0)
    network, chunk = Network(MANIFEST, bf16=False), make_chunk()
    policy = Policy(MANIFEST, "fp32", seed=0)
    policy.load(pack_weights(network, 0.0, Token(3, 9)))
    stacks = np.arange(33)[:, None] + np.arange(3)
    actions, _ = policy.act(chunk.frames[stacks], chunk.vectors[stacks])
    assert actions.tolist() == network(seen_of(chunk), torch.tensor(stacks)).argmax(1).tolist()
    assert set(actions) == {0, 1}
    assert policy.token == Token(3, 9)


def test_log_probabilities_match_how_often_each_action_is_taken():
    q = np.tile(np.float32([0, 2, 1]), (30_000, 1))
    actions, log_probs = epsilon_greedy(q, 0.3, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(actions) / len(q), [0.1, 0.8, 0.1], atol=0.01)
    np.testing.assert_allclose(np.exp(log_probs), np.float32([0.1, 0.8, 0.1])[actions], rtol=1e-5)


def test_another_contract_is_refused_with_the_field_named():
    with pytest.raises(MikiriError, match=r"desk does not fit the run: its stack is 4, not 3"):
        MANIFEST.admit(CONTRACT.model_copy(update={"stack": 4}), "desk")


def test_another_networks_weights_are_refused():
    wider = MANIFEST.model_copy(update={"network": NetworkConfig(hidden=64)})
    with pytest.raises(MikiriError, match="another run's network"):
        Network(MANIFEST, bf16=False).load(Network(wider, bf16=False).arrays())
