import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from mikiri_core.config.run import ENCODER_SIZES, NetworkConfig
from mikiri_core.errors import MikiriError
from mikiri_core.networks.encoders import ImageEncoder
from mikiri_core.networks.inputs import ObservationBatch, as_blocks, as_frames
from mikiri_core.networks.memory import linear_scan
from tests.makers import MANIFEST, RICH, SPEC, make_chunk, make_manifest, make_network, make_spec


def spec_with(frame, **fields):
    return make_spec({"frame": frame}, {"vector": 2}, {"action": "ab"}, **fields)


def row_of(chunk):
    return ObservationBatch.of(tuple(each[None] for each in chunk.images), chunk.readings[None])


def unrolled(network, chunk):
    """Each head's outputs for the chunk's T + 1 stacks."""
    state = torch.tensor(chunk.state if chunk.state.size else [0.0] * network.state_size)
    outputs, _ = network(
        row_of(chunk), torch.tensor(chunk.previous_actions[None]).long(), state[None]
    )
    return {name: head[0] for name, head in outputs.items()}


@pytest.mark.parametrize("gain", [0, 3])
@pytest.mark.parametrize("frame", [(36, 36, 1), (36, 44, 3)])
def test_the_fast_first_layer_equals_a_plain_convolution_of_frame_differences(frame, gain):
    spec = spec_with(frame)
    chunk = make_chunk(1, spec=spec)
    encoder = ImageEncoder(*spec.images, spec.stack, NetworkConfig(frame_differences=gain))
    (blocks,) = row_of(chunk).images
    fast = functional.conv3d(blocks.float().movedim(4, 1), encoder.first_kernel())[:, :, 1]

    older, old, new = torch.from_numpy(chunk.images[0][1:]).permute(0, 3, 1, 2) / 255
    planes = [gain * (old - older), gain * (new - old), new] if gain else [older, old, new]
    by_block = encoder.first.weight.reshape(-1, 3, 4, 4, frame[2], 2, 2)
    kernel = by_block.permute(0, 1, 4, 5, 2, 6, 3).reshape(-1, 3 * frame[2], 8, 8)
    plain = functional.conv2d(torch.cat(planes)[None], kernel, stride=4)
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)


def test_blocks_hold_the_same_pixels_as_frames():
    chunk = make_chunk(1, spec=spec_with((36, 44, 3)))
    frames, (blocks,) = torch.from_numpy(chunk.images[0][None]), row_of(chunk).images
    assert torch.equal(as_blocks(frames), blocks)
    assert torch.equal(as_frames(blocks), frames)


@given(st.integers(-9, 9), st.integers(-9, 9))
def test_a_shift_moves_all_frames_of_a_row_alike_and_repeats_their_edges(down, across):
    chunk = make_chunk(1, spec=RICH)
    shifted = row_of(chunk).shifted(torch.tensor([[down, across]]))
    for frames, blocks in zip(chunk.images, shifted.images, strict=True):
        padded = np.pad(frames, ((0, 0), (9, 9), (9, 9), (0, 0)), mode="edge")
        moved = padded[:, 9 + down :, 9 + across :][:, : frames.shape[1], : frames.shape[2]]
        np.testing.assert_array_equal(as_frames(blocks)[0], moved)


@pytest.mark.parametrize("encoder", ENCODER_SIZES)
@pytest.mark.parametrize("frame", [(36, 36, 1), (64, 64, 3), (84, 84, 1)])
def test_a_stack_gets_the_same_numbers_alone_as_in_a_row(encoder, frame):
    parts = {"spec": spec_with(frame), "network": NetworkConfig(encoder=encoder, hidden=16)}
    network = make_network(MANIFEST.model_copy(update=parts))
    chunk = make_chunk(3, spec=network.spec)
    alone = row_of(chunk).spans(torch.zeros(4, dtype=torch.int64), torch.arange(4), 3)
    outputs, states = network(alone, torch.zeros(4, 1, 1, dtype=torch.int64), torch.zeros(4, 0))
    torch.testing.assert_close({n: o[:, 0] for n, o in outputs.items()}, unrolled(network, chunk))
    assert states.numel() == 0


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
    config = NetworkConfig(encoder=encoder, layer_norm=False)
    frames = ImageEncoder(*spec_with((84, 84, 1)).images, 4, config)
    assert sum(weight.numel() for weight in frames.parameters()) == weights


@pytest.mark.parametrize("separate", [False, True])
def test_the_policy_and_the_value_share_no_head_and_with_a_separate_critic_nothing(separate):
    network = make_network(make_manifest(algo="ac", separate_critic=separate))
    outputs, weights = unrolled(network, make_chunk()), dict(network.named_parameters())

    def used_by(head):
        loss = outputs[head].square().sum()
        grads = torch.autograd.grad(loss, [*weights.values()], retain_graph=True, allow_unused=True)
        return {name for name, grad in zip(weights, grads, strict=True) if grad is not None}

    shared = used_by("policy") & used_by("value")
    assert bool(shared) != separate and not [name for name in shared if "heads" in name]
    assert used_by("policy") | used_by("value") == set(weights)


def test_a_head_grows_with_the_sum_of_the_groups_and_is_centred_in_each():
    spec = make_spec(
        readings={"x": 1}, actions={"stick": "abcde"} | dict.fromkeys("0123456789", "ny")
    )
    network = make_network(make_manifest(spec))
    assert network.main.heads["q"].out_features == 25
    q = network.choices.flat(unrolled(network, make_chunk(spec=spec))["q"])
    sums = torch.stack([group.sum(1) for group in q.split([5] + [2] * 10, 1)])
    assert sums.abs().max() < 1e-6 < q.abs().mean()


def test_bf16_gives_nearly_the_values_of_fp32():
    exact, fast = (unrolled(make_network(bf16=bf16), make_chunk()) for bf16 in (False, True))
    assert not torch.equal(fast["q"], exact["q"])
    torch.testing.assert_close(fast, exact, atol=0.005, rtol=0)


def test_another_spec_is_refused_with_the_field_named():
    with pytest.raises(MikiriError, match=r"desk does not fit the run: its stack is 4, not 3"):
        SPEC.admit(SPEC.model_copy(update={"stack": 4}), "desk")
    with pytest.raises(MikiriError, match=r"its list of actions is \['b', 'a'\], not \['a', 'b'\]"):
        SPEC.admit(make_spec({"frame": (36, 36, 1)}, {"vector": 2}, {"action": "ba"}), "desk")


def test_another_networks_weights_are_refused():
    with pytest.raises(MikiriError, match="another run's network"):
        make_network().load(make_network(make_manifest(hidden=64)).arrays())


@pytest.mark.parametrize("steps", [1, 2, 7, 33])
def test_the_scan_gives_the_states_of_a_loop(steps):
    kept, added = torch.rand(2, 3, steps, 5, generator=torch.Generator().manual_seed(steps))
    state = first = torch.linspace(-1, 1, 15).view(3, 5)
    looped = [state := kept[:, t] * state + added[:, t] for t in range(steps)]
    torch.testing.assert_close(linear_scan(kept, added, first), torch.stack(looped, 1))
