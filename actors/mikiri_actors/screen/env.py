"""A game on the screen, as an environment for an actor."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext

import numpy as np

from mikiri_actors.envs.base import Outcome, TimeStep
from mikiri_actors.screen.clock import Clock, now
from mikiri_actors.screen.desktop import Desktop, WindowState, open_desktop
from mikiri_actors.screen.episode.liveness import FROZEN, LivenessCheck
from mikiri_actors.screen.episode.reset import is_ready, reset, shown_ending
from mikiri_actors.screen.episode.tracker import EpisodeTracker
from mikiri_actors.screen.frame_processor import FrameProcessor, is_black, vector_of
from mikiri_actors.screen.hud.conditions import Capture
from mikiri_actors.screen.human_input import HumanInput
from mikiri_actors.screen.profile import Action, Profile
from mikiri_actors.screen.safety.keyboard import Keyboard, desktop_lock
from mikiri_actors.screen.safety.scheduler import InputScheduler
from mikiri_core.chunk import ChosenBy, End
from mikiri_core.errors import Stopped
from mikiri_core.process import held
from mikiri_core.spec import EnvSpec, Observation

# After a longer gap, one frame no longer follows from the last.
LONGEST_STEP_TICKS = 3
LONGEST_NAP_S = 0.02
TRY_KEYS_EVERY_S = 60
# Windows does not queue a person's keys, so they are polled.
LISTENING_NAP_S = 0.005

PLAYING = FIGHTING, BLIND, RESETTING = "fighting", "cannot see the fight", "starting the next fight"
_TAKEN = "Another mikiri is already playing on this desktop. Stop that one first."
INTERRUPTED = TimeStep(None, None, interrupted=True)


class ScreenEnv:
    count = 1

    def __init__(
        self,
        profile: Profile,
        spec: EnvSpec,
        desktop: Desktop,
        keyboard: Keyboard,
        human: HumanInput | None = None,
    ) -> None:
        """With a person, it presses nothing, and each outcome has the action that they took."""
        self.spec = spec
        self.clock = Clock(profile.tick_s)
        self.doing = "starting"
        self.stalled: str | None = None  # Why a fight is not being played.
        self.capture: Capture | None = None
        self.last_action: int | None = None  # For the status.
        self._profile = profile
        self._actions = list(profile.actions.values())
        self._reward_weights = np.array(list(profile.reward_weights.values()), np.float32)
        self._desktop = desktop
        self._keyboard = keyboard
        self._inputs = InputScheduler(keyboard)
        self._human = human
        self._processor = FrameProcessor(profile, spec)
        self._liveness = LivenessCheck(profile)
        self._untried: list[Action] = []
        self._try_again_at = 0.0
        self._tracker: EpisodeTracker | None = None
        self._reset: Generator[None, Capture, None] | None = None
        self._terms = np.zeros_like(self._reward_weights)
        self._action: int | None = None  # The last action, until its outcome is reported.
        self._must_interrupt = False
        self._has_gap = False
        self._captured_at = 0.0

    @property
    def keys_held(self) -> frozenset[str]:
        return self._keyboard.held

    def nap(self) -> None:
        """Sleeps until there is something to do."""
        wake_at = min(self.clock.next_at or 0, self._inputs.next_at)
        longest_s = LISTENING_NAP_S if self._human else LONGEST_NAP_S
        time.sleep(max(0, min(longest_s, wake_at - now())))

    def check_stop_key(self) -> None:
        if self._keyboard.stopped:
            raise Stopped("The stop key was pressed.")

    def poll(self) -> TimeStep | None:
        self.check_stop_key()
        self._must_interrupt |= not self._inputs.keep_up()
        self._listen()
        if not (ticks := self.clock.take(now())):
            return None

        state = self._desktop.look()
        trouble = "paused" if self._keyboard.paused else state != WindowState.READY and state.value
        self._listen()
        self._captured_at = now()
        if self._human and (taken := self._human.end_step(self._captured_at)) is not None:
            self._action = self.last_action = taken
        picture = None if trouble else self._desktop.grab()
        if picture is None or self._must_interrupt or ticks > LONGEST_STEP_TICKS:
            self.doing = trouble or self.doing
            return self._interrupt()

        self.capture = self._processor.see(picture)
        return (
            self._fight(self._tracker, self.capture)
            if self._tracker
            else self._between(self.capture)
        )

    def act(self, actions: np.ndarray) -> None:
        if self._human:
            self._human.begin_step(self._captured_at)
            return
        # A fixed delay from capture to key is one that the agent can learn.
        time.sleep(max(0, self._captured_at + self._profile.offset_s - now()))
        self._press(self._actions[actions[0, 0]])
        self.clock.note_latency(now() - self._captured_at)
        self._action = self.last_action = int(actions[0, 0])

    def close(self) -> None:
        self._let_go()

    def _listen(self) -> None:
        if self._human:
            self._human.hear(self._desktop.strokes(self._human.keys), now())

    def _let_go(self) -> None:
        (self._human or self._inputs).let_go()
        self.last_action = None

    def _interrupt(self) -> TimeStep:
        """The last action may not have reached the game, or its outcome was not seen."""
        self._let_go()
        self._must_interrupt = self._has_gap = False
        self._action = None
        if self._tracker:
            self._tracker.look_away()
        return INTERRUPTED

    def _between(self, capture: Capture) -> TimeStep | None:
        profile = self._profile
        if self._reset:
            self.doing = RESETTING
            try:
                self._reset.send(capture)
            except StopIteration:
                self._reset = None
        elif is_ready(profile, capture):
            self._tracker = EpisodeTracker(profile)
            return self._fight(self._tracker, capture)
        elif (shown := shown_ending(profile, capture)) and profile.endings[shown].reset:
            self._begin_reset(shown)
        else:
            self.doing = (
                "the capture is black" if is_black(capture.picture) else "waiting for a fight"
            )
        return None

    def _begin_reset(self, ending: str) -> None:
        if self._human:
            self.doing = "waiting for you to start the next fight"
            return
        self._reset = reset(self._profile, ending, self._inputs)
        next(self._reset)

    def _fight(self, tracker: EpisodeTracker, capture: Capture) -> TimeStep | None:
        black, frame = is_black(capture.picture), self._processor.frame(capture.picture)
        terms, ending = tracker.judge(capture, black)
        if tracker.is_blind:
            unseen = "the capture is black" if black else "nothing in the HUD can be read"
            trouble = unseen if tracker.blind_s > self._profile.fight.blind_s else None
        else:
            trouble = self._liveness.trouble(capture, frame)
        if not (ending and ending.end == End.TERMINAL):
            if trouble:
                self._stall(trouble)
                return None
            if self.stalled:  # Neither the wait nor what ended it is the last action's doing.
                self.stalled = None
                return self._interrupt()
        self.stalled = None

        self._terms = self._terms + terms if self._has_gap else terms
        if tracker.is_blind and not ending:
            # The last action stays open: it led here, as a deathblow leads to a film.
            self.doing = BLIND
            self._let_go()
            self._has_gap = True
            return None

        self.doing = FIGHTING
        observation, outcome = self._observe(capture, frame), None
        if self._action is not None or ending:
            # With no action open, it has ended during a pause, and still gets its last step.
            chosen_by = ChosenBy.PERSON if self._human else ChosenBy.AGENT
            outcome = Outcome(
                actions=np.array([[self._action or 0]]),
                rewards=self._terms[None],
                points=self._terms[None] @ self._reward_weights,
                life_lost=np.zeros(1, bool),
                after=observation,
                endings=[ending] if ending else [],
                chosen_by=ChosenBy.NOBODY if self._action is None else chosen_by,
            )
        had_gap, self._has_gap, self._action = self._has_gap, False, None
        if not ending:
            return TimeStep(outcome, observation, interrupted=had_gap)
        self._let_go()
        self._tracker = None
        self._begin_reset(ending.cause)
        return TimeStep(outcome, None)

    def _stall(self, trouble: str) -> None:
        """Records nothing. Some games stand still until a key comes, so each is tried, rarely."""
        if not self.stalled or now() > self._try_again_at:
            self._try_again_at = now() + TRY_KEYS_EVERY_S
            self._untried = (
                [] if self._human else [each for each in self._actions if each.keys or each.at]
            )
            self._let_go()
        self.stalled, self.doing = trouble, f"paused: {trouble}"
        if trouble == FROZEN and self._untried:
            self._press(self._untried.pop(0))
        else:
            self._let_go()

    def _press(self, action: Action) -> None:
        self._must_interrupt |= not self._inputs.press(action.keys, action.hold_s, action.at)

    def _observe(self, capture: Capture, frame: np.ndarray) -> Observation:
        held = (self._human or self._inputs).held
        in_effect = [
            number == self._action or bool(action.keys and held.issuperset(action.keys))
            for number, action in enumerate(self._actions)
        ]
        return Observation((frame[None],), vector_of(capture, in_effect)[None])


@contextmanager
def open_screen_env(
    profile: Profile, spec: EnvSpec, dry_run: bool, human: HumanInput | None = None
) -> Iterator[ScreenEnv]:
    hotkeys = {"stop_key": profile.stop_key, "pause_key": profile.pause_key}
    presses = not (dry_run or human)
    with (
        held(desktop_lock(), _TAKEN) if presses else nullcontext(),
        closing(open_desktop(profile.window)) as desktop,
        Keyboard(desktop, **hotkeys, dry_run=not presses) as keyboard,
    ):
        desktop.keep_awake()
        yield ScreenEnv(profile, spec, desktop, keyboard, human)
