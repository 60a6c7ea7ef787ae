"""Is a run learning? It may be asked at any time, and as often as one likes."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

import numpy as np
from jaxtyping import Float

from mikiri.reports.intervals import student_t

FEWEST_GAMES = 5
# One look's error. Later looks share most of their games with earlier ones, so that over all the
# looks of a run fewer than 5% of runs that do not learn are ever said to.
ERROR = 0.0003
_MOST_FREEDOM = 60

Scores = Float[np.ndarray, "games"]
Answer = Literal["too early", "learning", "worse", "no sign"]


class Gap(TypedDict):
    """How far the latest games' mean is above that of some others, and its interval."""

    other: float
    games: int
    mean: float
    low: float
    high: float


class Verdict(TypedDict):
    answer: Answer
    sentence: str
    start: Gap | None
    random: Gap | None
    recordings: Gap | None


def gap(ours: Scores, theirs: Scores) -> Gap:
    """Welch's interval or the pooled one, whichever is wider: each alone is fooled by skew."""
    counts = np.array([len(ours), len(theirs)])
    spreads = np.array(
        [each.var(ddof=1) if each[1:].size else ours.var() for each in (ours, theirs)]
    )
    freedom = int(counts.sum()) - 2
    pooled = (spreads * (counts - 1)).sum() / freedom * (1 / counts).sum()
    error = math.sqrt(max(pooled, (spreads / counts).sum()))
    reach = error * student_t(min(freedom, 2 * int(counts.min()) + 2, _MOST_FREEDOM), 1 - ERROR)
    mean = float(ours.mean() - theirs.mean())
    other = float(theirs.mean())
    return Gap(other=other, games=len(theirs), mean=mean, low=mean - reach, high=mean + reach)


def verdict(
    scores: Scores,
    by_start: Scores | None = None,
    at_once: int = 1,
    random: Sequence[float] = (),
    recordings: Sequence[float] = (),
) -> Verdict:
    """`scores` are in the order in which games ended, and `by_start` in which they began.

    Of `at_once` games that begin together the short ones end first, so all of them are compared.
    """
    fewest = max(FEWEST_GAMES, at_once)
    needed = max(2 * fewest, 4 * at_once)
    if len(scores) < needed:
        sentence = f"Too early to tell: {len(scores)} of {needed} games are over."
        return Verdict(
            answer="too early", sentence=sentence, start=None, random=None, recordings=None
        )

    latest = scores[-max(FEWEST_GAMES, len(scores) // 4) :]
    by_start = scores if by_start is None else by_start
    # A quick learner's start is a few games. A slow one needs many to show a difference.
    gaps = [gap(latest, by_start[:count]) for count in _doublings(fewest, len(scores) // 2)]
    start = max(gaps, key=lambda each: max(each["low"], -each["high"]))
    answer: Answer = "learning" if start["low"] > 0 else "worse" if start["high"] < 0 else "no sign"
    others = [gap(latest, np.array(each)) if each else None for each in (random, recordings)]
    opening = {"learning": "Learning", "worse": "Getting worse", "no sign": "No sign of learning"}
    names = f"its first {start['games']:,}", "random play", "your recordings"
    parts = [_said(each, name) for each, name in zip((start, *others), names, strict=True) if each]
    sentence = (
        f"{opening[answer]}: its last {len(latest):,} games score {latest.mean():.4g},"
        f" which is {'; '.join(parts)}."
    )
    return Verdict(
        answer=answer, sentence=sentence, start=start, random=others[0], recordings=others[1]
    )


def _doublings(first: int, most: int) -> Iterator[int]:
    while first <= most:
        yield first
        first *= 2


def _said(found: Gap, name: str) -> str:
    side = "above" if found["mean"] >= 0 else "below"
    low, high = sorted(each if side == "above" else -each for each in (found["low"], found["high"]))
    return f"{abs(found['mean']):.3g} {side} {name} ({low:.3g} to {high:.3g})"
