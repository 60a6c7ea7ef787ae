import json
from dataclasses import fields, replace

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from mikiri_core.chunk import MAGIC_AND_FORMAT, BadChunk, ChunkCodec, End, Episode
from tests.makers import SPEC, make_chunk, make_spec, rich_chunk

CODEC = ChunkCodec(SPEC)
PREFIX = CODEC.encode(make_chunk())[: len(MAGIC_AND_FORMAT) + 4]
PREFIXES = PREFIX, b"MKCH\x01\x00"

specs = st.builds(
    make_spec,
    st.dictionaries(st.text(max_size=3), st.sampled_from([(36, 36, 1), (40, 36, 3)]), max_size=2),
    st.dictionaries(st.text(max_size=3), st.integers(1, 3), max_size=2),
    st.dictionaries(st.text(max_size=3), st.sampled_from(["a", "abc"]), min_size=1, max_size=3),
    stack=st.integers(1, 4),
)


@given(specs, st.integers(1, 32), st.sampled_from(End), st.integers(0, 2**32), st.integers(0, 9))
def test_a_chunk_comes_back_as_it_went(spec, steps, end, seed, state_size):
    chunk = replace(
        rich_chunk(steps, end, seed, state_size, spec), env_index=7, unknown_terms=("y",)
    )
    codec = ChunkCodec(spec)
    back = codec.decode(codec.encode(chunk))
    for field in fields(chunk):
        np.testing.assert_equal(getattr(back, field.name), getattr(chunk, field.name))


@given(st.data())
def test_a_changed_or_cut_chunk_is_refused(data):
    good = CODEC.encode(make_chunk(4))
    # A few bits of zstd's own header carry no meaning, so changes start after it.
    place = data.draw(st.integers(len(PREFIX) + 12, len(good) - 1))
    changed = bytearray(good)
    changed[place] ^= data.draw(st.integers(1, 255))
    for bad in (bytes(changed), good[:place], good + b"\0"):
        with pytest.raises(BadChunk):
            CODEC.decode(bad)


@given(st.binary(max_size=200))
def test_garbage_is_refused_in_any_wrapping(garbage):
    wrapped = zstandard.ZstdCompressor(write_checksum=True).compress(garbage)
    for bad in (garbage, *(prefix + each for prefix in PREFIXES for each in (garbage, wrapped))):
        with pytest.raises(BadChunk):
            CODEC.decode(bad)


@pytest.mark.parametrize("states_size", [True, False])
@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_bomb_is_refused_by_its_size(prefix, states_size):
    compressor = zstandard.ZstdCompressor(write_checksum=True, write_content_size=states_size)
    with pytest.raises(BadChunk, match="size"):
        CODEC.decode(prefix + compressor.compress(bytes(50_000_000)))


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("actions", 2, "out of range"),
        ("actions", -1, "out of range"),
        ("rewards", np.nan, "NaN"),
        ("readings", np.inf, "NaN"),
        ("state", np.nan, "NaN"),
        ("previous_action", 2, "out of range"),
        ("chosen_by", 3, "out of range"),
        ("masks", False, "forbids"),
        ("log_probs", -np.inf, "NaN"),
    ],
)
def test_values_that_would_poison_training_are_refused(field, value, message):
    chunk = make_chunk(state=np.zeros(3, np.float32))
    getattr(chunk, field)[-1] = value
    with pytest.raises(BadChunk, match=message):
        CODEC.decode(CODEC.encode(chunk))


def test_a_chunk_of_another_spec_or_format_is_refused():
    other = make_spec({"frame": (36, 36, 1)}, {"vector": 2}, {"action": "ba"})
    with pytest.raises(BadChunk, match="spec"):
        CODEC.decode(ChunkCodec(other).encode(make_chunk(spec=other)))
    with pytest.raises(BadChunk, match="format 2"):
        CODEC.decode(CODEC.encode(make_chunk()).replace(b"MKCH\x02", b"MKCH\x03", 1))


def test_only_the_chunk_that_ends_an_episode_reports_one():
    cut = replace(make_chunk(end=End.TERMINAL), end=End.CUT)
    assert CODEC.decode(CODEC.encode(cut)).episode is None


@pytest.mark.parametrize("episode", [(np.nan, 1, ""), (1e13, 1, ""), (0, -1, ""), (0, 1, "x" * 33)])
def test_an_impossible_episode_is_refused(episode):
    good = CODEC.encode(make_chunk(1, End.TERMINAL))
    body = zstandard.decompress(good[len(PREFIX) :])
    start = 4 + int.from_bytes(body[:4], "little")

    def with_episode(episode):
        header = json.dumps(json.loads(body[4:start]) | {"episode": episode}).encode()
        changed = len(header).to_bytes(4, "little") + header + body[start:]
        return PREFIX + zstandard.ZstdCompressor(write_checksum=True).compress(changed)

    assert CODEC.decode(with_episode((1, 2, "x"))).episode == (1, 2, "x")
    with pytest.raises(BadChunk):
        CODEC.decode(with_episode(episode))


def test_an_endings_name_loses_its_terminal_codes():
    chunk = make_chunk(end=End.TERMINAL, episode=Episode(1.0, 32, "\x1b[31m死\x07\u202e"))
    codec = ChunkCodec(SPEC)
    assert codec.decode(codec.encode(chunk)).episode.cause == " [31m死  "
