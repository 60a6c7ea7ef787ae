"""Turns the learner's reports into the run's lasting record."""

import logging
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from tensorboard.summary import Writer

from mikiri_cluster.run_folder.episodes import append_rows, keep_counted_rows
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.status import RECENT_EPISODES, Progress
from mikiri_learner.messages import Count, FinishedEpisode, Report
from mikiri_replay.hosts import Film

PLOT_EVERY_S = 5
LOGGED_PROBLEMS = 3
# So many of the highest and of the lowest scores have no say in which checkpoint is the best.
OUTLIERS = 5

_PLOTTED = ("score", "steps_per_s", "samples_per_step", "loss", "epsilon", "replay_steps", "actors")

log = logging.getLogger("mikiri")


class ProgressLog:
    def __init__(self, folder: RunFolder, progress: Progress) -> None:
        self.progress = progress
        self.folder = folder
        self.commit()
        keep_counted_rows(folder.episodes, progress.status.games)
        self._plots = Writer(str(folder.tensorboard))
        self._plotted_at = progress.status.wall_s

    @property
    def count(self) -> Count:
        return Count(self.progress.cursors, self.progress.status.env_steps)

    def next_start(self) -> int:
        """A number that no earlier start of this run had. It names streams and sets seeds."""
        self.progress.starts += 1
        self.commit()
        return self.progress.starts

    def record(self, report: Report) -> None:
        """Rows go first and files last. Between them the counts move, and nothing there can fail.

        So whatever a commit holds has its rows, and any later rows are dropped and come again.
        """
        progress, status = self.progress, self.progress.status
        self.folder.check_space()
        if report.episodes:
            append_rows(self.folder.episodes, report.episodes, status.wall_s)
            self._count(report.episodes)
        progress.cursors, status.env_steps = report.counted
        for field in ("updates", "loss", "epsilon", "replay_steps", "replay_bytes", "hardware"):
            setattr(status, field, getattr(report, field))
        status.samples_per_step = report.samples / max(1, status.env_steps)
        status.lately = status.lately.followed_by(report.tally)
        status.bad_chunks += len(report.problems)

        for problem in report.problems[:LOGGED_PROBLEMS]:
            log.warning(problem.text)
        for name, clip in report.clips.items():
            if name != "best" or clip.score == status.best_score:
                self.folder.save_clip(name, clip.recording)
        if report.checkpoint:
            # Checkpoints are ordered by steps, so the steps must be safe before one is named.
            self.commit()
            self.folder.save_checkpoint(report.checkpoint, status.env_steps)
            progress.checkpoint_steps = status.env_steps
            self._keep_if_best(report.checkpoint)
        if report.checkpoint or status.wall_s - self._plotted_at >= PLOT_EVERY_S:
            self._plot(report)

    def keep_film(self, film: Film) -> None:
        self.folder.save_film("latest", film.mp4)
        if (best := self.progress.best_film_score) is None or film.score > best:
            self.folder.save_film("best", film.mp4)
            self.progress.best_film_score = film.score

    def commit(self) -> None:
        self.folder.save_progress(self.progress)

    def close(self) -> None:
        self._plots.close()

    def _count(self, episodes: Sequence[FinishedEpisode]) -> None:
        progress, status, games = self.progress, self.progress.status, []
        for finished in episodes:
            # One that was still in Redis when the meaning changed belongs before the break.
            is_old = finished.learner_start <= progress.starts_at_break
            if is_old and status.score_breaks and not status.comparable_games:
                status.score_breaks[-1] += 1
            else:
                games.append(finished.episode)
            status.games += 1
        if not games:
            return
        recent = progress.recent_episodes = (progress.recent_episodes + games)[-RECENT_EPISODES:]
        status.score = fmean(game.score for game in recent)
        causes = Counter(game.cause for game in recent)
        status.ends = {cause: count / len(recent) for cause, count in causes.most_common()}
        scores, best = [game.score for game in games], status.best_score
        status.best_score = max(scores if best is None else [best, *scores])

    def _keep_if_best(self, checkpoint: bytes) -> None:
        """The mean of the first few games is luck, and must not keep later checkpoints out."""
        progress, best = self.progress, self.progress.best_checkpoint_score
        scores = sorted(game.score for game in progress.recent_episodes)
        if len(scores) < RECENT_EPISODES:
            return
        score = fmean(scores[OUTLIERS:-OUTLIERS])
        if best is None or score >= best:
            self.folder.save_best(checkpoint)
            progress.best_checkpoint_score = score

    def _plot(self, report: Report) -> None:
        status = self.progress.status
        values = status.model_dump(include=set(_PLOTTED), exclude_none=True)
        for name, value in (values | {"learning_rate": report.learning_rate}).items():
            self._plots.add_scalar(name, value, status.env_steps)
        self._plots.flush()
        self._plotted_at = status.wall_s
