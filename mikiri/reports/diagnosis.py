"""What a run's status and folder say of whether it learns, and if it does not, why."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TypedDict

import numpy as np

from mikiri.reports.curves import Episodes
from mikiri.reports.verdict import Verdict, verdict
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.status import Status
from mikiri_core.recording import Recording
from mikiri_core.spec import ACTION
from mikiri_learner.tally import Tally

# Until then, a warning would more likely be chance.
LEAST_STEPS = 3000
DROWNS, ALWAYS, MOSTLY = 0.95, 0.95, 0.5


class Diagnosis(TypedDict):
    verdict: Verdict | None  # It needs the run's folder.
    warnings: list[str]


def diagnosis(
    status: Status, folder: RunFolder | None, episodes: Episodes | None = None
) -> Diagnosis:
    found = _verdict(status, folder, episodes or Episodes(folder.episodes)) if folder else None
    return Diagnosis(verdict=found, warnings=list(warnings(status.lately)))


def warnings(lately: Tally) -> Iterator[str]:
    if lately.steps < LEAST_STEPS:
        return
    total = sum(term.size for term in lately.terms.values())
    for name, term in lately.terms.items():
        if not term.has_paid:
            yield (
                f'"{name}" has never paid. Either the agent has not got so far, or what it is read'
                " from is never seen."
            )
        elif DROWNS * total < term.size < total:
            yield (
                f'"{name}" is {term.size / total:.0%} of all reward, and drowns the rest. Lower its'
                " weight, or see whether it is misread."
            )
    for group, shares in lately.choices.items():
        for name, share in shares.items():
            if share > ALWAYS:
                label = name if group == ACTION else f"{group}.{name}"
                yield (
                    f'"{label}" is chosen {share:.0%} of the time. The other choices may do nothing'
                    " in the game, or the rewards may pay for this habit."
                )
    for name, share in lately.unknown.items():
        if share > MOSTLY:
            yield (
                f'"{name}" is unknown {share:.0%} of the time. Unless the game hides it, mark or'
                " teach it again with `mikiri calibrate`."
            )


def _verdict(status: Status, folder: RunFolder, episodes: Episodes) -> Verdict:
    at_once = folder.config().env.count
    is_comparable = np.arange(len(episodes)) >= max(status.score_breaks, default=0)
    kept = is_comparable & ~episodes.ended_as({"crash"})
    scores = episodes["score"][kept]
    began_at = episodes["env_steps"][kept] - at_once * episodes["length"][kept]
    random = folder.random_play()
    points = tuple(folder.launch().points.items())
    return verdict(
        scores,
        scores[np.argsort(began_at, kind="stable")],
        at_once,
        random.scores if random and random.score_breaks == status.score_breaks else (),
        [score for path in folder.demos() for score in _scores(path, path.stat().st_size, points)],
    )


@lru_cache(maxsize=64)
def _scores(path: Path, _size: int, points: tuple[tuple[str, float], ...]) -> list[float]:
    """Of a recording's games, by today's weights. None, if it lacks a term that now pays."""
    recording = Recording.read(path)
    terms, paying = recording.spec.reward_terms, {name: each for name, each in points if each}
    if not paying.keys() <= set(terms):
        return []
    weights, scores, score = np.array([paying.get(term, 0) for term in terms]), [], 0.0
    for chunk in recording.chunks():
        score += float(chunk.rewards.sum(0) @ weights)
        if chunk.episode:
            scores.append(score if points else chunk.episode.score)
            score = 0
    return scores
