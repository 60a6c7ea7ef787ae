"""Turns an episode's HUD readings into rewards, and detects its end."""

import numpy as np
from jaxtyping import Float32

from mikiri_actors.envs.base import Ending
from mikiri_actors.screen.episode.rewards import EMPTY, CountRewardTerm, RewardTerm
from mikiri_actors.screen.hud.conditions import Capture, all_hold
from mikiri_actors.screen.profile import TIME, TIMEOUT, Profile
from mikiri_core.chunk import End

# Bars vanish for a moment in any game. For longer than this, the screen is a menu or a film.
BLINK_S = 1.0


class EpisodeTracker:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._ticks = 0
        self._blind_ticks = 0
        self._is_black = False
        self._ticks_held = dict.fromkeys(profile.screens, 0)
        self._times_empty = dict.fromkeys(profile.fight.revives, 0)
        # A digit that was never taught, or a last life, is unknown in the middle of a fight.
        self._has_hud = bool(profile.bars) or any(
            not (number.untaught or number.is_icons) for number in profile.numbers.values()
        )
        self.look_away()

    @property
    def is_blind(self) -> bool:
        """Whether the screen has stopped showing the fight, so that no key should be pressed."""
        return self._is_black or self.blind_s > BLINK_S

    @property
    def blind_s(self) -> float:
        return self._blind_ticks * self._profile.tick_s

    def look_away(self) -> None:
        """What changes while the host does not play is not the agent's doing."""
        profile = self._profile
        self._bar_terms = {
            name: RewardTerm(name in profile.fight.refills, name in profile.fight.revives)
            for name in profile.bars
        }
        self._count_terms = {
            name: CountRewardTerm(number.counts) for name, number in profile.numbers.items()
        }
        self._showing = set(profile.events)

    def judge(
        self, capture: Capture, is_black: bool
    ) -> tuple[Float32[np.ndarray, "terms"], Ending | None]:
        profile = self._profile
        values = [*capture.readings.values(), *capture.numbers.values()]
        unseen = is_black or (self._has_hud and all(value is None for value in values))
        self._is_black = is_black
        self._blind_ticks = self._blind_ticks + 1 if unseen else 0
        self._ticks += 1

        ending, remembered = None, self._with_the_dead(capture)
        for name, end in profile.screens.items():
            held = self._ticks_held[name] + 1 if all_hold(end.when, remembered) else 0
            self._ticks_held[name] = held
            if held > round(end.for_s * profile.rate):
                ending = ending or Ending(0, End.TERMINAL, name)
        terms = {name: term.lost(capture.readings[name]) for name, term in self._bar_terms.items()}
        terms |= {
            name: term.counted(capture.numbers[name]) for name, term in self._count_terms.items()
        }
        happenings = self._happenings(capture)
        # An ending's screen is neither survival nor an event, even before it has fired.
        if not (unseen or any(self._ticks_held.values())):
            terms |= happenings
        if ending:
            terms[ending.cause] = 1
        # Where the key that fires also starts a game, the agent can skip every ending's screen.
        if not ending and any(self._count_terms[n].has_begun_again for n in profile.fight.restarts):
            ending = Ending(0, End.TERMINAL, "restart")
        if not ending and self._ticks > profile.fight.limit_s * profile.rate:
            ending = Ending(0, End.TIMEOUT, TIMEOUT)
        return np.array([terms.get(name, 0) for name in profile.terms], np.float32), ending

    def _with_the_dead(self, capture: Capture) -> Capture:
        """A player who could revive and has not is still dead, though the HUD has faded out."""
        readings = dict(capture.readings)
        for name, times in self._times_empty.items():
            if (reading := readings[name]) is not None:
                self._times_empty[name] = times + 1 if reading < EMPTY else 0
            elif times > 1:
                readings[name] = 0.0
        return capture._replace(readings=readings)

    def _happenings(self, capture: Capture) -> dict[str, float]:
        """An event counts once, when it begins."""
        events = self._profile.events
        showing = {name for name, event in events.items() if all_hold(event.when, capture)}
        begun, self._showing = showing - self._showing, showing
        return dict.fromkeys(begun, 1.0) | {TIME: self._profile.tick_s}
