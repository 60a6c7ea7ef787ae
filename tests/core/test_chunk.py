from dataclasses import fields, replace

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from mikiri_core.chunk import MAGIC_AND_FORMAT, BadChunk, ChunkCodec, End
from mikiri_core.spec import NO_FRAME
from tests.makers import CONTRACT, make_chunk

CODEC = ChunkCodec(CONTRACT)

contracts = st.builds(
    lambda **update: CONTRACT.model_copy(update=update),
    frame=st.sampled_from([NO_FRAME, (36, 36, 1), (40, 36, 3)]),
    vector=st.integers(0, 5),
    stack=st.integers(1, 4),
)


@given(contracts, st.integers(1, 32), st.sampled_from(End), st.integers(0, 2**32))
def test_a_chunk_comes_back_as_it_went(contract, steps, end, seed):
    chunk = make_chunk(steps, end, seed, contract, life_lost=np.arange(steps) % 3 == 0)
    codec = ChunkCodec(contract)
    back = codec.decode(codec.encode(chunk))
    for field in fields(chunk):
        np.testing.assert_equal(getattr(back, field.name), getattr(chunk, field.name))


@given(st.data())
def test_a_changed_or_cut_chunk_is_refused(data):
    good = CODEC.encode(make_chunk(4))
    # A few bits of zstd's own header carry no meaning, so changes start after it.
    place = data.draw(st.integers(len(MAGIC_AND_FORMAT) + 12, len(good) - 1))
    changed = bytearray(good)
    changed[place] ^= data.draw(st.integers(1, 255))
    for bad in (bytes(changed), good[:place], good + b"\0"):
        with pytest.raises(BadChunk):
            CODEC.decode(bad)


@given(st.binary(max_size=200))
def test_garbage_is_refused_in_any_wrapping(garbage):
    wrapped = zstandard.ZstdCompressor(write_checksum=True).compress(garbage)
    for bad in (garbage, MAGIC_AND_FORMAT + garbage, MAGIC_AND_FORMAT + wrapped):
        with pytest.raises(BadChunk):
            CODEC.decode(bad)


@pytest.mark.parametrize("states_size", [True, False])
def test_a_bomb_is_refused_by_its_size(states_size):
    compressor = zstandard.ZstdCompressor(write_checksum=True, write_content_size=states_size)
    with pytest.raises(BadChunk, match="size"):
        CODEC.decode(MAGIC_AND_FORMAT + compressor.compress(bytes(50_000_000)))


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("actions", 2, "out of range"),
        ("actions", -1, "out of range"),
        ("rewards", np.nan, "NaN"),
        ("vectors", np.inf, "NaN"),
        ("log_probs", -np.inf, "NaN"),
    ],
)
def test_values_that_would_poison_training_are_refused(field, value, message):
    chunk = make_chunk()
    getattr(chunk, field)[5] = value
    with pytest.raises(BadChunk, match=message):
        CODEC.decode(CODEC.encode(chunk))


def test_a_chunk_of_another_contract_or_format_is_refused():
    other = CONTRACT.model_copy(update={"vector": 1})
    with pytest.raises(BadChunk, match="contract"):
        CODEC.decode(ChunkCodec(other).encode(make_chunk(contract=other)))
    with pytest.raises(BadChunk, match="format 1"):
        CODEC.decode(CODEC.encode(make_chunk()).replace(b"MKCH\x01", b"MKCH\x02", 1))


def test_only_the_chunk_that_ends_a_game_reports_one():
    cut = replace(make_chunk(end=End.TERMINAL), end=End.CUT)
    assert CODEC.decode(CODEC.encode(cut)).episode is None
