"""What may change when a run goes on, and what the user is told of it."""

import logging
from typing import Any, NamedTuple

from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.status import Launch, Progress
from mikiri_core.config.run import Config, EnvConfig
from mikiri_core.config.schema import differences
from mikiri_core.errors import MikiriError
from mikiri_core.spec import EnvSpec, Manifest
from mikiri_learner.algorithms import checked_config
from mikiri_learner.tally import Tally

# What a run's stored steps and learned values depend on, beside its spec.
_FIXED: Any = {
    "seed": True,
    "network": True,
    "env": set(EnvConfig.SHAPING),
    "learner": {"algo", "clip_rewards", "reward_scale"},
}
_POINTS = "the profile's rewards"
_MEANING_OF_A_SCORE = ("env.max_steps", "env.sticky", _POINTS)
# These matter only while a run trains.
_INCIDENTAL = ("budget", "cluster")

log = logging.getLogger("mikiri")


class Change(NamedTuple):
    key: str
    old: Any
    new: Any

    def __str__(self) -> str:
        old, new = ("unset" if value is None else value for value in (self.old, self.new))
        return f"{self.key} changes from {old} to {new}"


class Resume:
    """Making one checks everything, and writes nothing."""

    def __init__(self, folder: RunFolder, config: Config, spec: EnvSpec, launch: Launch) -> None:
        self._folder, self._before = folder, folder.manifest()
        last = folder.launch()
        settings = checked_config(last.settings, folder.path)
        # config.toml may have been edited, so the network and the algorithm are the manifest's.
        fixed = settings.model_dump(include=_FIXED) | {"network": self._before.network.model_dump()}
        fixed["learner"]["algo"] = self._before.algo
        for key, old, new in differences(fixed, config.model_dump(include=_FIXED)):
            raise MikiriError(
                f"{folder.path} holds a run whose {key} is {old}, not {new}. Give another --run."
            )
        self.manifest: Manifest = self._before.with_spec(spec, f"{spec.game}, as it is now,")
        self.progress: Progress = folder.progress()
        old = settings.model_dump(mode="json") | {_POINTS: _paying(last.points)}
        new = launch.settings | {_POINTS: _paying(launch.points)}
        self._changes = [Change(*each) for each in differences(old, new)]

    def refuse_changes(self) -> None:
        for change in self._changes:
            if not change.key.startswith(_INCIDENTAL):
                raise MikiriError(
                    f"{self._folder.path} has spent its budget, so a new {change.key} would do"
                    " nothing. Give a larger --minutes or --steps too, or another --run."
                )

    def go_on(self) -> None:
        if self.manifest != self._before:
            news = self.manifest.spec.changes_from(self._before.spec)
            log.warning(f"Weights and replay are carried over by name. {news}")
        for change in self._changes:
            log.warning(f"{change}.")
        if any(change.key.startswith(_MEANING_OF_A_SCORE) for change in self._changes):
            self._break_scores()

    def _break_scores(self) -> None:
        progress, status = self.progress, self.progress.status
        log.warning("Scores now mean something else, so their mean and their best start again.")
        self._folder.set_best_aside(status.games)
        status.score_breaks = sorted({*status.score_breaks, status.games})
        status.score = status.best_score = progress.best_checkpoint_score = None
        progress.best_film_score, status.lately = None, Tally()
        status.ends, progress.recent_episodes = {}, []
        progress.starts_at_break = progress.starts


def _paying(points: dict[str, float]) -> dict[str, float]:
    return {term: weight for term, weight in points.items() if weight}
