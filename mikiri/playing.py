"""An agent that plays for no run, as in `play` and in a real game's `eval`."""

import math
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mikiri_actors.screen.actor import NO_WEIGHTS, NoRun, ScreenActor
from mikiri_actors.screen.filming import as_rgb
from mikiri_actors.screen.hud.conditions import Picture
from mikiri_actors.screen.profile import CRASH, Profile
from mikiri_core.chunk import Chunk, Episode
from mikiri_core.errors import Stopped
from mikiri_core.process import mikiri_home
from mikiri_core.spec import EnvSpec

if TYPE_CHECKING:
    from mikiri_actors.video import Video
    from mikiri_core.policy import Policy

VIDEO_HEIGHT = 480


class Games:
    """The whole games so far. It raises Stopped at the last that is wanted."""

    def __init__(
        self,
        weights: Mapping[str, float],
        wanted: int | None,
        tell: Callable[[int, Episode], None] = lambda *_: None,
    ) -> None:
        self.episodes: list[Episode] = []
        self._weights, self._wanted, self._tell = weights, wanted, tell
        self._open, self._ended = np.zeros((2, len(weights)))

    @property
    def terms(self) -> dict[str, float]:
        means = zip(self._weights.items(), self._ended / len(self.episodes), strict=True)
        return {name: float(weight * mean) for (name, weight), mean in means if weight}

    def note(self, chunk: Chunk) -> None:
        if self._weights:
            self._open += chunk.rewards.sum(0)
        if not (episode := chunk.episode):
            return
        paid, self._open = self._open, 0 * self._open
        if not (self._weights and episode.cause == CRASH):
            self._ended += paid
            self.episodes.append(episode)
            self._tell(len(self.episodes), episode)
            if len(self.episodes) == self._wanted:
                raise Stopped("That was the last game.")


def optional_video(
    path: str | os.PathLike[str] | None, tick_s: float | None
) -> AbstractContextManager["Video | None"]:
    if not path:
        return nullcontext()
    from mikiri_actors.video import Video  # It loads FFmpeg, which is slow.

    return closing(Video(Path(path), tick_s))


@contextmanager
def screen_actor(
    profile: Profile,
    spec: EnvSpec,
    policy: "Policy",
    games: Games,
    video: "Video | None",
    films: float = math.inf,
) -> Iterator[ScreenActor]:
    """`video` gets the first so many games."""
    policy.version = NO_WEIGHTS
    policy.warm_up()
    with ExitStack() as parts:
        encoder = parts.enter_context(ThreadPoolExecutor(1))
        actor = ScreenActor(profile, spec, policy, NoRun(games.note), mikiri_home())

        def film(picture: Picture, paid: dict[str, float], _is_last: bool) -> None:
            if video and len(games.episodes) < films:
                encoder.submit(video.add, as_rgb(picture, VIDEO_HEIGHT), paid)

        actor.env.watchers.append(film)
        yield parts.enter_context(closing(actor))
