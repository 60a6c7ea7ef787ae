"""What a draft would pay, as the user plays."""

from typing import Any

from mikiri_actors.screen.episode.reset import is_ready
from mikiri_actors.screen.episode.tracker import EpisodeTracker
from mikiri_actors.screen.frame_processor import FrameProcessor, is_black
from mikiri_actors.screen.hud.conditions import Picture
from mikiri_actors.screen.profile import Profile

RATE = 2.5  # The page's pictures a second.


class LiveReward:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._slowed = profile.model_copy(update={"rate": RATE})
        self._processor = FrameProcessor(profile, profile.spec(36, False, 1))
        self._tracker: EpisodeTracker | None = None
        self._totals: dict[str, float] = {}

    def see(self, picture: Picture) -> dict[str, Any]:
        """What each term paid at this picture and in this game, and how that ended if it has."""
        capture, paid, ending = self._processor.see(picture), {}, None
        if not self._tracker and is_ready(self.profile, capture):
            self._tracker, self._totals = EpisodeTracker(self._slowed), {}
        if self._tracker:
            terms, ending = self._tracker.judge(capture, is_black(picture))
            weights = zip(self.profile.reward_weights.items(), terms.tolist(), strict=True)
            paid = {name: weight * amount for (name, weight), amount in weights if weight * amount}
            self._totals |= {name: self._totals.get(name, 0) + each for name, each in paid.items()}
            self._tracker = None if ending else self._tracker
        return {"paid": paid, "totals": self._totals, "end": ending and ending.cause}
