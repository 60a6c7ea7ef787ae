import numpy as np
import pytest
import torch
from torch.nn import functional

from mikiri_core.chunk import WeightsVersion
from mikiri_core.config.run import ENCODER_SIZES, NetworkConfig
from mikiri_core.errors import MikiriError
from mikiri_core.networks.encoders import FrameEncoder
from mikiri_core.networks.inputs import ObservationBatch, as_blocks, as_frames
from mikiri_core.networks.network import Network
from mikiri_core.policy import Policy, epsilon_greedy, from_softmax, pack_weights
from tests.makers import CONTRACT, MANIFEST, make_chunk


def seen_of(chunk, contract=CONTRACT):
    seen = ObservationBatch.zeros(1, len(chunk.frames), contract)
    seen.put(0, chunk.frames, chunk.vectors)
    return seen


@pytest.mark.parametrize("gain", [0, 3])
@pytest.mark.parametrize("frame", [(36, 36, 1), (36, 44, 3)])
def test_the_fast_first_layer_equals_a_plain_convolution_of_frame_differences(frame, gain):
    contract = CONTRACT.model_copy(update={"frame": frame})
    chunk = make_chunk(1, contract=contract)
    encoder = FrameEncoder(contract, NetworkConfig(frame_differences=gain))
    blocks = seen_of(chunk, contract).blocks
    fast = functional.conv3d(blocks.float().movedim(4, 1), encoder.first_kernel())[:, :, 1]

    older, old, new = torch.from_numpy(chunk.frames[1:]).permute(0, 3, 1, 2) / 255
    planes = [gain * (old - older), gain * (new - old), new] if gain else [older, old, new]
    by_block = encoder.first.weight.reshape(-1, 3, 4, 4, frame[2], 2, 2)
    kernel = by_block.permute(0, 1, 4, 5, 2, 6, 3).reshape(-1, 3 * frame[2], 8, 8)
    plain = functional.conv2d(torch.cat(planes)[None], kernel, stride=4)
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)


def test_blocks_hold_the_same_pixels_as_frames():
    contract = CONTRACT.model_copy(update={"frame": (36, 44, 3)})
    chunk = make_chunk(1, contract=contract)
    frames, blocks = torch.from_numpy(chunk.frames[None]), seen_of(chunk, contract).blocks
    assert torch.equal(as_blocks(frames), blocks)
    assert torch.equal(as_frames(blocks), frames)


@pytest.mark.parametrize("encoder", ENCODER_SIZES)
@pytest.mark.parametrize("frame", [(36, 36, 1), (64, 64, 3), (84, 84, 1)])
def test_a_stack_gets_the_same_numbers_alone_as_in_a_row(encoder, frame):
    contract = CONTRACT.model_copy(update={"frame": frame})
    parts = {"contract": contract, "network": NetworkConfig(encoder=encoder, hidden=16)}
    network = Network(MANIFEST.model_copy(update=parts), bf16=False)
    row = seen_of(make_chunk(3, contract=contract), contract)
    alone = row.spans(torch.zeros(4, dtype=torch.int64), torch.arange(4), 3)
    torch.testing.assert_close(network(*alone)[:, 0], network(*row)[0])


@pytest.mark.parametrize(
    ("encoder", "weights"),
    # Summed from each source's own description, for 84x84 frames in stacks of 4.
    [
        ("nature", 8224 + 32_832 + 36_928 + 3137 * 512),
        ("pooled", 3232 + 51_264 + (21 * 21 * 64 + 1) * 512 + 513 * 256),
        ("impala", 592 + 4 * 2320 + 4640 + 9 * 9248 + (11 * 11 * 32 + 1) * 256),
    ],
)
def test_an_encoder_has_the_size_of_its_namesake(encoder, weights):
    contract = CONTRACT.model_copy(update={"frame": (84, 84, 1), "stack": 4})
    frames = FrameEncoder(contract, NetworkConfig(encoder=encoder, layer_norm=False))
    assert sum(weight.numel() for weight in frames.parameters()) == weights


@pytest.mark.parametrize("separate", [False, True])
def test_the_policy_does_not_depend_on_the_critic_nor_the_value_on_the_actors_head(separate):
    config = NetworkConfig(hidden=32, separate_critic=separate)
    network = Network(MANIFEST.model_copy(update={"network": config}), bf16=False)
    out = network(*seen_of(make_chunk()))[0]
    heads = network.main.head.bias, (network.critic or network.main).head.bias
    by_value = torch.autograd.grad(out.mean(), heads, retain_graph=True)
    by_policy = torch.autograd.grad(out.log_softmax(1)[:, 0].mean(), heads)
    assert by_value[0][-2:].abs().max() < 1e-6 and by_value[1][0] == pytest.approx(1)
    assert by_policy[0][-2:].abs().min() > 0.1 and by_policy[1][0].abs() < 1e-6


def test_bf16_gives_nearly_the_values_of_fp32():
    torch.manual_seed(0)
    exact, fast = Network(MANIFEST, bf16=False), Network(MANIFEST, bf16=True)
    fast.load(exact.arrays())
    inputs = seen_of(make_chunk())
    assert not torch.equal(fast(*inputs), exact(*inputs))
    torch.testing.assert_close(fast(*inputs), exact(*inputs), atol=0.005, rtol=0)


def test_a_policy_plays_the_best_action_of_the_weights_that_it_loaded():
    torch.manual_seed(0)
    network, chunk = Network(MANIFEST, bf16=False), make_chunk()
    policy = Policy(MANIFEST, "fp32", seed=0)
    policy.load(pack_weights(network, 0.0, WeightsVersion(3, 9), draws=False))
    stacks = np.arange(33)[:, None] + np.arange(3)
    actions, _ = policy.act(chunk.frames[stacks], chunk.vectors[stacks])
    assert actions.tolist() == network(*seen_of(chunk))[0].argmax(1).tolist()
    assert set(actions) == {0, 1}
    assert policy.version == WeightsVersion(3, 9)


def test_log_probabilities_match_how_often_each_action_is_taken():
    q = np.tile(np.float32([0, 2, 1]), (30_000, 1))
    actions, log_probs = epsilon_greedy(q, 0.3, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(actions) / len(q), [0.1, 0.8, 0.1], atol=0.01)
    np.testing.assert_allclose(np.exp(log_probs), np.float32([0.1, 0.8, 0.1])[actions], rtol=1e-5)


def test_an_actor_draws_by_the_probabilities_that_it_reports():
    logits = np.tile(np.log(np.float32([1, 6, 3])) + 500, (30_000, 1))
    actions, log_probs = from_softmax(logits, 0.3, np.random.default_rng(0))
    chances = np.float32([0.17, 0.52, 0.31])
    np.testing.assert_allclose(np.bincount(actions) / len(logits), chances, atol=0.01)
    np.testing.assert_allclose(np.exp(log_probs), chances[actions], rtol=1e-3)


def test_another_contract_is_refused_with_the_field_named():
    with pytest.raises(MikiriError, match=r"desk does not fit the run: its stack is 4, not 3"):
        MANIFEST.admit(CONTRACT.model_copy(update={"stack": 4}), "desk")


def test_another_networks_weights_are_refused():
    wider = MANIFEST.model_copy(update={"network": NetworkConfig(hidden=64)})
    with pytest.raises(MikiriError, match="another run's network"):
        Network(MANIFEST, bf16=False).load(Network(wider, bf16=False).arrays())
