"""A game on the screen, as a source for the acting loop."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

import numpy as np

from mikiri_actors.game.clock import Clock, now
from mikiri_actors.game.conditions import Sight
from mikiri_actors.game.desktop import Desktop, WindowState, open_desktop
from mikiri_actors.game.eyes import Eyes, is_black, vector_of
from mikiri_actors.game.hands import Hands
from mikiri_actors.game.keyboard import Keyboard
from mikiri_actors.game.person import Person
from mikiri_actors.game.profile import Action, Profile
from mikiri_actors.game.referee import Referee
from mikiri_actors.game.reset import is_ready, reset, shown_ending
from mikiri_actors.game.vitals import FROZEN, Vitals
from mikiri_actors.source import Observation, Outcome, Turn
from mikiri_core.chunk import End
from mikiri_core.errors import Stopped
from mikiri_core.manifest import Contract

# After a longer gap, one frame no longer follows from the last.
LONGEST_STEP_TICKS = 3
LONGEST_NAP_S = 0.02
TRY_KEYS_EVERY_S = 60
# Windows does not queue a person's keys, so they are polled.
LISTENING_NAP_S = 0.005

INTERRUPTED = Turn(None, None, interrupted=True)


class ScreenGame:
    count = 1

    def __init__(
        self,
        profile: Profile,
        contract: Contract,
        desktop: Desktop,
        keyboard: Keyboard,
        person: Person | None = None,
    ) -> None:
        """With a person, it presses nothing, and each outcome has the action that they took."""
        self.contract = contract
        self.clock = Clock(profile.tick_s)
        self.doing = "starting"
        self.stalled: str | None = None  # Why a fight is not being played.
        self.sight: Sight | None = None
        self.last_action: int | None = None  # For the status.
        self._profile = profile
        self._actions = list(profile.actions.values())
        self._weights = np.array(list(profile.reward_weights.values()), np.float32)
        self._desktop = desktop
        self._keyboard = keyboard
        self._hands = Hands(keyboard)
        self._person = person
        self._eyes = Eyes(profile, contract)
        self._vitals = Vitals(profile)
        self._untried: list[Action] = []
        self._try_again_at = 0.0
        self._referee: Referee | None = None
        self._reset: Generator[None, Sight, None] | None = None
        self._terms = np.zeros_like(self._weights)
        self._action: int | None = None  # The last action, until its outcome is reported.
        self._must_interrupt = False
        self._has_gap = False
        self._captured_at = 0.0

    @property
    def keys_held(self) -> frozenset[str]:
        return self._keyboard.held

    def nap(self) -> None:
        """Sleeps until there is something to do."""
        wake_at = min(self.clock.next_at or 0, self._hands.next_at)
        longest_s = LISTENING_NAP_S if self._person else LONGEST_NAP_S
        time.sleep(max(0, min(longest_s, wake_at - now())))

    def check_stop_key(self) -> None:
        if self._keyboard.stopped:
            raise Stopped("The stop key was pressed.")

    def poll(self) -> Turn | None:
        self.check_stop_key()
        self._must_interrupt |= not self._hands.keep_up()
        self._listen()
        if not (ticks := self.clock.take(now())):
            return None

        state = self._desktop.look()
        trouble = "paused" if self._keyboard.paused else state != WindowState.READY and state.value
        self._listen()
        self._captured_at = now()
        if self._person and (taken := self._person.end_step(self._captured_at)) is not None:
            self._action = self.last_action = taken
        picture = None if trouble else self._desktop.grab()
        if picture is None or self._must_interrupt or ticks > LONGEST_STEP_TICKS:
            self.doing = trouble or self.doing
            return self._interrupt()

        self.sight = self._eyes.see(picture)
        return (
            self._fight(self._referee, self.sight) if self._referee else self._between(self.sight)
        )

    def act(self, actions: np.ndarray) -> None:
        if self._person:
            self._person.begin_step(self._captured_at)
            return
        # A fixed delay from capture to key is one that the agent can learn.
        time.sleep(max(0, self._captured_at + self._profile.offset_s - now()))
        self._press(self._actions[actions[0]])
        self.clock.note_latency(now() - self._captured_at)
        self._action = self.last_action = int(actions[0])

    def close(self) -> None:
        self._let_go()

    def _listen(self) -> None:
        if self._person:
            self._person.hear(self._desktop.strokes(self._person.keys), now())

    def _let_go(self) -> None:
        (self._person or self._hands).let_go()
        self.last_action = None

    def _interrupt(self) -> Turn:
        """The last action may not have reached the game, or its outcome was not seen."""
        self._let_go()
        self._must_interrupt = self._has_gap = False
        self._action = None
        if self._referee:
            self._referee.look_away()
        return INTERRUPTED

    def _between(self, sight: Sight) -> Turn | None:
        profile = self._profile
        if self._reset:
            self.doing = "starting the next fight"
            try:
                self._reset.send(sight)
            except StopIteration:
                self._reset = None
        elif is_ready(profile, sight):
            self._referee = Referee(profile)
            return self._fight(self._referee, sight)
        elif (shown := shown_ending(profile, sight)) and profile.endings[shown].reset:
            self._begin_reset(shown)
        else:
            self.doing = (
                "the capture is black" if is_black(sight.picture) else "waiting for a fight"
            )
        return None

    def _begin_reset(self, ending: str) -> None:
        if self._person:
            self.doing = "waiting for you to start the next fight"
            return
        self._reset = reset(self._profile, ending, self._hands)
        next(self._reset)

    def _fight(self, referee: Referee, sight: Sight) -> Turn | None:
        black, frame = is_black(sight.picture), self._eyes.frame(sight.picture)
        terms, ending = referee.judge(sight, black)
        if referee.is_blind:
            unseen = "the capture is black" if black else "nothing in the HUD can be read"
            trouble = unseen if referee.blind_s > self._profile.fight.blind_s else None
        else:
            trouble = self._vitals.trouble(sight, frame)
        if not (ending and ending.end == End.TERMINAL):
            if trouble:
                self._stall(trouble)
                return None
            if self.stalled:  # Neither the wait nor what ended it is the last action's doing.
                self.stalled = None
                return self._interrupt()
        self.stalled = None

        self._terms = self._terms + terms if self._has_gap else terms
        if referee.is_blind and not ending:
            # The last action stays open: it led here, as a deathblow leads to a film.
            self.doing = "cannot see the fight"
            self._let_go()
            self._has_gap = True
            return None

        self.doing = "fighting"
        observation, outcome = self._observe(sight, frame), None
        if self._action is not None:
            terms, endings = self._terms[None], [ending] if ending else []
            actions, no_life_lost = np.array([self._action]), np.zeros(1, bool)
            outcome = Outcome(
                actions, terms, terms @ self._weights, no_life_lost, observation, endings
            )
        had_gap, self._has_gap, self._action = self._has_gap, False, None
        if not ending:
            return Turn(outcome, observation, interrupted=had_gap)
        self._let_go()
        self._referee = None
        self._begin_reset(ending.cause)
        return Turn(outcome, None, abandoned=outcome is None)

    def _stall(self, trouble: str) -> None:
        """Records nothing. Some games stand still until a key comes, so each is tried, rarely."""
        if not self.stalled or now() > self._try_again_at:
            self._try_again_at = now() + TRY_KEYS_EVERY_S
            self._untried = (
                [] if self._person else [each for each in self._actions if each.keys or each.at]
            )
            self._let_go()
        self.stalled, self.doing = trouble, f"paused: {trouble}"
        if trouble == FROZEN and self._untried:
            self._press(self._untried.pop(0))
        else:
            self._let_go()

    def _press(self, action: Action) -> None:
        self._must_interrupt |= not self._hands.press(action.keys, action.hold_s, action.at)

    def _observe(self, sight: Sight, frame: np.ndarray) -> Observation:
        held = (self._person or self._hands).held
        in_effect = [
            number == self._action or bool(action.keys and held.issuperset(action.keys))
            for number, action in enumerate(self._actions)
        ]
        return Observation(frame[None], vector_of(sight, in_effect)[None])


@contextmanager
def open_game(
    profile: Profile, contract: Contract, dry_run: bool, person: Person | None = None
) -> Iterator[ScreenGame]:
    hotkeys = {"stop_key": profile.stop_key, "pause_key": profile.pause_key}
    with (
        closing(open_desktop(profile.window)) as desktop,
        Keyboard(desktop, **hotkeys, dry_run=dry_run or bool(person)) as keyboard,
    ):
        desktop.keep_awake()
        yield ScreenGame(profile, contract, desktop, keyboard, person)
