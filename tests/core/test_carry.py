"""Weights and steps go from one spec to another by name."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mikiri_core.chunk import BadChunk, ChosenBy, ChunkCodec, carried
from mikiri_core.errors import MikiriError
from mikiri_core.networks.carry import load_carried
from tests.core.test_network import unrolled
from tests.makers import RICH, make_manifest, make_network, make_spec, rich_chunk

IMAGES = {"front": (36, 36, 1), "rear": (36, 40, 3)}
GROWN = make_spec(
    {"map": (36, 36, 1), "rear": (36, 40, 3), "front": (36, 36, 1)},
    {"place": 2, "ammo": 1, "health": 1},
    {"fire": "yn", "look": "lnr", "move": "rjnl"},
    reward_terms=("z", "y", "x"),
)
GROWN = GROWN.model_copy(
    update={
        "actions": tuple(g.model_copy(update={"idle": g.choices.index("n")}) for g in GROWN.actions)
    }
)


def by_choice(network, head):
    return dict(zip(network.spec.choices, network.choices.flat(head).T, strict=True))


@pytest.mark.parametrize(("algo", "head"), [("dqn", "q"), ("ac", "policy")])
@pytest.mark.parametrize("network", [{}, {"memory": True, "separate_critic": True}])
def test_a_grown_network_makes_the_old_choices_whatever_its_new_inputs_show(algo, head, network):
    old = make_network(make_manifest(RICH, algo, **network))
    new = make_network(make_manifest(GROWN, algo, **network), seed=1)
    load_carried(new, old.arrays(), RICH)
    chunk = rich_chunk(state_size=old.state_size)
    grown = carried(chunk, RICH, GROWN)
    grown.images[0][:], grown.readings[:, 2] = 99, 7

    before, after = unrolled(old, chunk), unrolled(new, grown)
    torch.testing.assert_close(after["value"], before["value"])
    theirs, ours = by_choice(old, before[head]), by_choice(new, after[head])
    torch.testing.assert_close({name: ours[name] for name in theirs}, theirs)
    assert (ours["move", "j"] < torch.stack([ours["move", c] for c in "nlr"]).amax(0)).all()
    assert (ours["look", "n"] > torch.maximum(ours["look", "l"], ours["look", "r"])).all()


@given(st.integers(1, 32), st.integers(0, 2**32))
def test_steps_that_are_carried_there_and_back_are_the_same(steps, seed):
    chunk = rich_chunk(steps, seed=seed)
    codec = ChunkCodec(GROWN, [RICH])
    grown = codec.decode(codec.encode(codec.decode(ChunkCodec(RICH).encode(chunk))))
    assert grown.unknown_terms == ("z",) and not grown.rewards[:, 0].any()
    assert (grown.actions[:, 1] == 1).all() and (grown.chosen_by[:, 1] == ChosenBy.NOBODY).all()
    assert ["rjnl"[n] for n in grown.actions[:, 2]] == ["nlr"[n] for n in chunk.actions[:, 0]]
    np.testing.assert_equal(vars(carried(grown, GROWN, RICH)), vars(chunk))


@given(st.integers(1, 32), st.integers(0, 2**32))
def test_steps_of_a_choice_that_is_gone_stay_readable_and_teach_no_value(steps, seed):
    shrunk = make_spec(IMAGES, {"health": 1}, {"move": "nr", "fire": "ny"})
    chunk, codec = rich_chunk(steps, seed=seed), ChunkCodec(shrunk)
    back, is_gone = (
        codec.decode(codec.encode(carried(chunk, RICH, shrunk))),
        chunk.actions[:, 0] == 1,
    )
    assert (back.chosen_by[is_gone, 0] == ChosenBy.NOBODY).all()
    assert back.unknown_terms == (("x", "y") if is_gone.any() else ())


def test_a_manifest_remembers_its_specs_and_refuses_one_that_is_seen_in_another_way():
    manifest = (
        make_manifest(RICH).with_spec(GROWN, "it").with_spec(RICH, "it").with_spec(GROWN, "it")
    )
    assert (manifest.first_spec, manifest.spec_with(GROWN.fingerprint)) == (RICH, GROWN)
    for change, message in [
        ({"images": {"front": (40, 40, 1)}}, "its image front is"),
        ({"readings": {"place": 3}}, "its size of place is 3, not 2"),
        ({"tick_s": 0.5}, "its tick_s is 0.5"),
    ]:
        with pytest.raises(MikiriError, match=message):
            manifest.with_spec(make_spec(actions={"move": "nlr"}, **change), "it")
    with pytest.raises(BadChunk, match="not of the run's spec"):
        ChunkCodec(GROWN).decode(ChunkCodec(RICH).encode(rich_chunk()))
