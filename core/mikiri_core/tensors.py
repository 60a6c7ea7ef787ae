"""Named arrays as safetensors, with a format version and a checksum. Weights and checkpoints."""

import zlib
from collections.abc import Mapping

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike
from safetensors import SafetensorError

from mikiri_core import migrations
from mikiri_core.spec import EnvSpec, Manifest

FORMAT = 2

Arrays = dict[str, np.ndarray]


class BadTensors(ValueError):
    pass


def pack(values: Mapping[str, ArrayLike]) -> bytes:
    arrays = {name: np.asarray(value, order="C") for name, value in values.items()}
    arrays["format"] = np.array(FORMAT)
    return safetensors.numpy.save(arrays | {"checksum": np.array(_checksum(arrays))})


def unpack(data: bytes) -> Arrays:
    try:
        arrays = safetensors.numpy.load(data)
    except (SafetensorError, KeyError) as error:  # KeyError is a dtype that numpy lacks.
        raise BadTensors("it is cut short, or not a safetensors file") from error
    if not np.array_equal(arrays.pop("checksum", -1), _checksum(arrays)):
        raise BadTensors("its checksum is wrong")
    if (found := arrays.get("format", 0)) not in range(1, FORMAT + 1):
        raise BadTensors(f"it has format {found}, which needs a newer mikiri")
    return arrays


def unpack_for(manifest: Manifest, data: bytes) -> tuple[Arrays, EnvSpec]:
    """A run's checkpoint or weights, and which of its specs they were made under."""
    arrays = migrations.tensors(unpack(data), manifest)
    return arrays, manifest.spec_with(int(arrays["spec"]))


def prefixed(prefix: str, values: Mapping[str, ArrayLike]) -> dict[str, ArrayLike]:
    return {f"{prefix}.{name}": value for name, value in values.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def _checksum(arrays: Arrays) -> int:
    crc = 0
    for name, array in sorted(arrays.items()):
        crc = zlib.crc32(
            array.data, zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), crc)
        )
    return crc
