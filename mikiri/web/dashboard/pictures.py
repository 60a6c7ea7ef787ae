"""The agent's frames, for a browser."""

import base64

import numpy as np
from jaxtyping import UInt8


def rgb(frame: UInt8[np.ndarray, "H W C"]) -> UInt8[np.ndarray, "H W 3"]:
    """Of a stack of pictures, the last."""
    return frame[..., -3:] if frame.shape[2] % 3 == 0 else frame[..., -1:].repeat(3, axis=2)


def png_url(frame: UInt8[np.ndarray, "H W C"]) -> str:
    import cv2  # The page's first answer does not wait for it.

    _, data = cv2.imencode(".png", rgb(frame)[..., ::-1])
    return "data:image/png;base64," + base64.b64encode(data.tobytes()).decode()
