"""A file of chunks with their contract: a person's play, or a clip. See docs/formats.md."""

import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from mikiri_core.chunk import BadChunk, Chunk, ChunkCodec, Episode
from mikiri_core.errors import MikiriError
from mikiri_core.spec import EnvSpec

SUFFIX = ".mikiri"
MAGIC_AND_FORMAT = b"MKRC\x01\x00"
MAX_FILE_BYTES = 1 << 30

_LENGTH = struct.Struct("<I")


def part(data: bytes) -> bytes:
    """What to append to a recording for one encoded chunk."""
    return _LENGTH.pack(len(data)) + data


def recording(contract: EnvSpec, chunks: Iterable[bytes] = ()) -> bytes:
    return b"".join([MAGIC_AND_FORMAT, *map(part, [contract.model_dump_json().encode(), *chunks])])


class Recording(NamedTuple):
    name: str
    contract: EnvSpec
    encoded: list[bytes]

    @classmethod
    def read(cls, path: Path) -> "Recording":
        if path.stat().st_size > MAX_FILE_BYTES:
            raise MikiriError(f"{path}: a recording may be at most 1 GiB.")
        data = path.read_bytes()
        if not data.startswith(MAGIC_AND_FORMAT):
            is_newer = data.startswith(MAGIC_AND_FORMAT[:4])
            problem = "needs a newer mikiri" if is_newer else "is not a recording"
            raise MikiriError(f"{path} {problem}.")
        parts = _parts(data, len(MAGIC_AND_FORMAT))
        try:
            return cls(str(path), EnvSpec.model_validate_json(next(parts, b"")), list(parts))
        except ValidationError as error:
            raise MikiriError(f"{path} is damaged: its header cannot be read.") from error

    def chunks(self) -> Iterator[Chunk]:
        codec = ChunkCodec(self.contract)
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

    def __init__(self, path: Path, contract: EnvSpec) -> None:
        self.path = path
        self.steps = 0
        self.actions: Counter[int] = Counter()
        self.episodes: list[Episode] = []
        self.is_full = False
        self._codec = ChunkCodec(contract)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._file = path.open("xb")
        except FileExistsError as error:
            raise MikiriError(f"{path} exists, and is never replaced. Name a new file.") from error
        self._file.write(recording(contract))
        self._file.flush()

    def add(self, chunk: Chunk) -> None:
        data = part(self._codec.encode(chunk))
        self.is_full |= self._file.tell() + len(data) > MAX_FILE_BYTES
        if self.is_full:
            return
        self._file.write(data)
        self._file.flush()
        self.steps += len(chunk)
        self.actions.update(chunk.actions.tolist())
        self.episodes += filter(None, [chunk.episode])

    def close(self) -> None:
        """A recording of nothing leaves no file."""
        self._file.close()
        if not self.steps:
            self.path.unlink(missing_ok=True)
