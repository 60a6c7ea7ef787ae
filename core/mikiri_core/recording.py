"""A file of chunks with their spec: a person's play, or a clip. See docs/formats.md."""

import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic_core import from_json

from mikiri_core import migrations
from mikiri_core.chunk import BadChunk, Chunk, ChunkCodec, Episode
from mikiri_core.config.schema import UNREADABLE
from mikiri_core.errors import MikiriError
from mikiri_core.spec import EnvSpec

SUFFIX = ".mikiri"
MAGIC, FORMAT = b"MKRC", 2
MAGIC_AND_FORMAT = MAGIC + FORMAT.to_bytes(2, "little")
MAX_FILE_BYTES = 1 << 30

_LENGTH = struct.Struct("<I")


def part(data: bytes) -> bytes:
    """What to append to a recording for one encoded chunk."""
    return _LENGTH.pack(len(data)) + data


def recording(spec: EnvSpec, chunks: Iterable[bytes] = ()) -> bytes:
    return b"".join([MAGIC_AND_FORMAT, *map(part, [spec.model_dump_json().encode(), *chunks])])


class Recording(NamedTuple):
    name: str
    spec: EnvSpec
    encoded: list[bytes]

    @classmethod
    def read(cls, path: Path) -> "Recording":
        if path.stat().st_size > MAX_FILE_BYTES:
            raise MikiriError(f"{path}: a recording may be at most 1 GiB.")
        data = path.read_bytes()
        version = int.from_bytes(data[len(MAGIC) : len(MAGIC_AND_FORMAT)], "little")
        if not (data.startswith(MAGIC) and 1 <= version <= FORMAT):
            problem = "needs a newer mikiri" if data.startswith(MAGIC) else "is not a recording"
            raise MikiriError(f"{path} {problem}.")
        parts = _parts(data, len(MAGIC_AND_FORMAT))
        try:
            values = migrations.spec(from_json(next(parts, b"")), version)
            return cls(str(path), EnvSpec.model_validate(values), list(parts))
        except UNREADABLE as error:
            raise MikiriError(f"{path} is damaged: its header cannot be read.") from error

    def codec(self, spec: EnvSpec | None = None) -> ChunkCodec:
        """It reads this recording's chunks as those of `spec`, by default its own."""
        return ChunkCodec(spec, [self.spec]) if spec else ChunkCodec(self.spec)

    def chunks(self, spec: EnvSpec | None = None) -> Iterator[Chunk]:
        codec = self.codec(spec)
        for number, data in enumerate(self.encoded, 1):
            try:
                yield codec.decode(data)
            except BadChunk as problem:
                raise MikiriError(f"{self.name}: chunk {number} is bad: {problem}.") from problem


def _parts(data: bytes, at: int) -> Iterator[bytes]:
    """A last part that is cut short is what a crash leaves, and all before it is sound."""
    while at + _LENGTH.size <= len(data):
        (length,) = _LENGTH.unpack_from(data, at)
        at += _LENGTH.size + length
        if not length or at > len(data):
            return
        yield data[at - length : at]


class RecordingWriter:
    """Each chunk reaches the file as it comes, so a crash loses only the one that was open."""

    def __init__(self, path: Path, spec: EnvSpec) -> None:
        self.path = path
        self.steps = 0
        self.choices: Counter[int] = Counter()  # By their places in the spec.
        self._first_choices = spec.first_choices
        self.episodes: list[Episode] = []
        self.is_full = False
        self._codec = ChunkCodec(spec)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._file = path.open("xb")
        except FileExistsError as error:
            raise MikiriError(f"{path} exists, and is never replaced. Name a new file.") from error
        self._file.write(recording(spec))
        self._file.flush()

    def add(self, chunk: Chunk) -> None:
        data = part(self._codec.encode(chunk))
        self.is_full |= self._file.tell() + len(data) > MAX_FILE_BYTES
        if self.is_full:
            return
        self._file.write(data)
        self._file.flush()
        self.steps += len(chunk)
        self.choices.update((self._first_choices + chunk.actions).ravel().tolist())
        self.episodes += filter(None, [chunk.episode])

    def close(self) -> None:
        """A recording of nothing leaves no file."""
        self._file.close()
        if not self.steps:
            self.path.unlink(missing_ok=True)
