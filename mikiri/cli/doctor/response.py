"""Whether a game answers its keys, judged from pixels alone.

The actions were drawn at random. If no key reaches the game, what the picture did next is
independent of them, however lively the game is, and any shuffle of them fits it as well.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from jaxtyping import Bool, Float32

from mikiri_core.chunk import Chunk

SHUFFLES = 1000
MOST_STEPS = 2000  # Bounds the time and memory of a long trial at a high rate.
LAGS = 3  # Ticks within which a key's effect is looked for.
SIDE = 32
LEVELS = 6, 30  # Of 255. The first is for a dim game, and the second for one that shimmers.

Frames = Float32[np.ndarray, "T+1 H W"]
Signs = Bool[np.ndarray, "T features"]


def flashes(frames: Frames) -> Signs:
    """Which pixels grew lighter or darker, as they do when a fighter in mid-screen strikes."""
    change = np.diff(frames, axis=0).reshape(len(frames) - 1, -1)
    return np.hstack([sign * change > level for level in LEVELS for sign in (1, -1)])


def drifts(frames: Frames) -> Signs:
    """Which way each row and column moved, as they do for a paddle, wherever it is."""
    change, between = np.diff(frames, axis=0), (frames[1:] + frames[:-1]) / 2
    flow = np.hstack([(change * np.gradient(between, axis=axis)).sum(axis) for axis in (1, 2)])
    return np.hstack([sign * flow > level**2 for level in LEVELS for sign in (1, -1)])


# A key's effect shows in few signs, which a sum over all of them would drown.
STRONGEST: dict[Callable[[Frames], Signs], int] = {flashes: 32, drifts: 4}


def chance_of_no_response(chunks: Sequence[Chunk]) -> tuple[float, int]:
    """The p-value of a permutation test, and the number of steps behind it."""
    chunks = [chunk for chunk in chunks if len(chunk) >= LAGS]
    if not chunks:
        return 1.0, 0
    actions = np.concatenate([chunk.actions[: len(chunk) - LAGS + 1] for chunk in chunks])
    films = [_small(chunk.images[0][-len(chunk) - 1 :]) for chunk in chunks]
    chances = []
    for signs_of, strongest in STRONGEST.items():
        signs = np.vstack([_following(signs_of(film)) for film in films])
        chances.append(_chance(actions[:MOST_STEPS], signs[:MOST_STEPS], strongest))
    return min(1.0, len(chances) * min(chances)), len(actions)


def _small(frames: np.ndarray) -> Frames:
    grey = frames.mean(3, np.float32)
    return np.array([cv2.resize(each, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for each in grey])


def _following(signs: Signs) -> Signs:
    steps = len(signs) - LAGS + 1
    return np.hstack([signs[lag : lag + steps] for lag in range(LAGS)])


def _chance(actions: np.ndarray, signs: Signs, strongest: int) -> float:
    features = signs[:, signs.any(0)].astype(np.float32)
    features -= features.mean(0)
    # The added constant keeps a sign that showed once or twice from counting for much.
    features /= np.sqrt(np.square(features).sum(0) + 4)
    by_choice = [np.unique(column)[:, None] == column for column in actions.T]
    groups = np.vstack(by_choice).astype(np.float32)
    groups /= np.sqrt(groups.sum(1, keepdims=True))

    def fit(order: np.ndarray) -> float:
        explained = np.square(groups[:, order] @ features).sum(0)
        return float(np.sort(explained)[-strongest:].sum())

    rng, real = np.random.default_rng(0), fit(np.arange(len(actions)))
    as_good = sum(fit(rng.permutation(len(actions))) >= real for _ in range(SHUFFLES))
    return (1 + as_good) / (1 + SHUFFLES)
