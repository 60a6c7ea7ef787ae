from mikiri_core.chunk import ChunkCodec, End, Episode
from mikiri_core.recording import Recording
from mikiri_learner.clips import Clips
from mikiri_replay.index import Entry
from mikiri_replay.replay import Arrival
from tests.makers import SPEC, make_chunk


def add(clips, number, env_index, episode=None):
    data = ChunkCodec(SPEC).encode(make_chunk(2, End.FULL, number))
    clips.add(
        Arrival(Entry("actor-0:1", number, 2, len(data), env_index=env_index), episode, data=data)
    )


def taken(clips, wall_s, path):
    found = {}
    for name, clip in clips.take(wall_s, everything=False).items():
        path.write_bytes(clip.recording)
        found[name] = [chunk.weights.number for chunk in Recording.read(path).chunks()]
    return found


def test_a_clip_is_one_whole_game_of_one_lane(tmp_path):
    clips, path = Clips(SPEC, envs=2), tmp_path / "clip"
    for number, env_index in enumerate([0, 1, 0, 1, 0], 1):
        add(clips, number, env_index)
    add(clips, 6, 0, Episode(9, 6, "over"))  # Chunk 1 was of a game that was abandoned.
    add(clips, 7, 1, Episode(5, 6, "over"))
    assert taken(clips, 0, path) == {"best": [3, 5, 6], "latest": [2, 4, 7]}

    add(clips, 8, 1, Episode(7, 2, "over"))
    assert taken(clips, 1, path) == {}
    assert taken(clips, 20, path) == {"latest": [8]}
