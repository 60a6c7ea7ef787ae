"""95% confidence intervals, where each run is one sample."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist, fmean, variance
from typing import TypedDict

import numpy as np

CONFIDENCE = 0.95


class Estimate(TypedDict):
    """One run says nothing of how runs vary, so it has no `low` and `high`."""

    mean: float
    low: float | None
    high: float | None


@cache
def student_t(freedom: int, confidence: float = CONFIDENCE) -> float:
    """The t for which ±t holds this much of Student's distribution."""
    # With t = √freedom · tan θ, the density of θ is cos θ to the power of freedom - 1.
    angles = np.linspace(0, math.pi / 2, 100_001)
    mass = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(confidence * mass[-1], mass, angles[1:]))


def mean_of(values: Sequence[float]) -> Estimate:
    mean, count = fmean(values), len(values)
    if count == 1:
        return Estimate(mean=mean, low=None, high=None)
    reach = student_t(count - 1) * math.sqrt(variance(values) / count)
    return Estimate(mean=mean, low=mean - reach, high=mean + reach)


def rate_of(rates: Sequence[float], games: int) -> Estimate:
    """Runs that each won 10 of 10 agree, and yet prove no 100%.

    So the interval is at least Wilson's for all their `games` together.
    """
    found = mean_of(rates)
    if found["low"] is None or found["high"] is None:
        return found
    rate, z = found["mean"], NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    centre = (rate * games + z**2 / 2) / (games + z**2)
    reach = z * math.sqrt(rate * (1 - rate) * games + z**2 / 4) / (games + z**2)
    low, high = min(found["low"], centre - reach), max(found["high"], centre + reach)
    return Estimate(mean=rate, low=max(low, 0), high=min(high, 1))


def difference(ours: Sequence[float], theirs: Sequence[float]) -> Estimate:
    """Welch's interval, which lets the two groups vary by different amounts."""
    mean = fmean(ours) - fmean(theirs)
    if min(len(ours), len(theirs)) == 1:
        return Estimate(mean=mean, low=None, high=None)
    a, b = variance(ours) / len(ours), variance(theirs) / len(theirs)
    freedom = (a + b) ** 2 / (a**2 / (len(ours) - 1) + b**2 / (len(theirs) - 1)) if a + b else 1
    # Rounding down errs on the wide side.
    reach = student_t(int(round(freedom, 9))) * math.sqrt(a + b)
    return Estimate(mean=mean, low=mean - reach, high=mean + reach)


def rate_difference(ours: Estimate, theirs: Estimate) -> Estimate:
    """Newcombe's way of joining two rates' intervals, which keeps within ±1."""
    mean = ours["mean"] - theirs["mean"]
    if ours["low"] is None or theirs["low"] is None:
        return Estimate(mean=mean, low=None, high=None)
    assert ours["high"] is not None and theirs["high"] is not None
    below = math.hypot(ours["mean"] - ours["low"], theirs["high"] - theirs["mean"])
    above = math.hypot(ours["high"] - ours["mean"], theirs["mean"] - theirs["low"])
    return Estimate(mean=mean, low=mean - below, high=mean + above)
