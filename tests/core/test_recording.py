import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikiri_core.chunk import ChunkCodec
from mikiri_core.errors import MikiriError
from mikiri_core.recording import MAGIC_AND_FORMAT, MAX_FILE_BYTES, Recording, recording
from mikiri_core.spec import Reading
from tests.makers import SPEC, make_chunk

CHUNKS = [ChunkCodec(SPEC).encode(make_chunk(1, seed=seed)) for seed in range(3)]
WHOLE, HEAD = recording(SPEC, CHUNKS), len(recording(SPEC))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("录像") / "play.mikiri"

    def read(data):
        path.write_bytes(data)
        return Recording.read(path)

    return read


@given(end=st.integers(HEAD, len(WHOLE)))
def test_a_recording_that_is_cut_short_keeps_every_whole_chunk(read, end):
    whole = sum(len(recording(SPEC, CHUNKS[:n])) <= end for n in (1, 2, 3))
    assert read(WHOLE[:end])[1:] == (SPEC, CHUNKS[:whole])


@given(place=st.integers(0, HEAD + 40), noise=st.binary(min_size=1, max_size=8))
def test_a_changed_recording_is_refused_or_gives_only_true_chunks(read, place, noise):
    try:
        chunks = list(read(WHOLE[:place] + noise + WHOLE[place + len(noise) :]).chunks())
    except MikiriError:
        return
    assert [chunk.weights.number for chunk in chunks] == [0, 1, 2][: len(chunks)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is not a recording"),
        (b"MKRC\x03\x00", "needs a newer mikiri"),
        (MAGIC_AND_FORMAT, "its header cannot be read"),
        (WHOLE[:-1] + b"?", "chunk 3 is bad"),
        (recording(SPEC.model_copy(update={"stack": -1}), CHUNKS), "header cannot be read"),
        (
            recording(SPEC.model_copy(update={"readings": (Reading(name="a", size=10**12),)})),
            "header cannot be read",
        ),
    ],
    ids=range(6),
)
def test_what_is_wrong_is_named(read, data, message):
    with pytest.raises(MikiriError, match=message):
        list(read(data).chunks())


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(MikiriError, match="at most 1 GiB"):
        Recording.read(tmp_path / "huge")
