import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikiri_core import tensors
from mikiri_core.tensors import BadTensors, pack, unpack

VALUES = {"weight": np.arange(24, dtype=np.float32).reshape(2, 3, 4).transpose(2, 0, 1), "count": 7}


def test_arrays_come_back_whatever_their_layout_in_memory():
    np.testing.assert_equal(unpack(pack(VALUES)), VALUES | {"format": 2})


@given(st.data())
def test_no_changed_bit_goes_unnoticed(data):
    packed = bytearray(pack(VALUES))
    packed[data.draw(st.integers(0, len(packed) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    with pytest.raises(BadTensors):
        unpack(bytes(packed))


def test_a_later_format_is_named_as_such(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tensors, "FORMAT", 3)
        packed = pack(VALUES)
    with pytest.raises(BadTensors, match="newer mikiri"):
        unpack(packed)
