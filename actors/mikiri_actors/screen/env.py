"""A game on the screen, as an environment for an actor."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace

import numpy as np

from mikiri_actors.envs.base import Ending, TimeStep
from mikiri_actors.screen.clock import Clock, now
from mikiri_actors.screen.controller.controls import Action
from mikiri_actors.screen.controller.human_input import HumanInput
from mikiri_actors.screen.controller.steps import Sight, Steps
from mikiri_actors.screen.desktop import Desktop, WindowState, open_desktop
from mikiri_actors.screen.desktop.gamepad import Gamepad
from mikiri_actors.screen.desktop.interface import trouble
from mikiri_actors.screen.episode.liveness import FROZEN, LivenessCheck
from mikiri_actors.screen.episode.reset import Resetting, is_ready, reset, shown_ending
from mikiri_actors.screen.episode.tracker import EpisodeTracker
from mikiri_actors.screen.episode.upkeep import UpkeepTimer
from mikiri_actors.screen.frame_processor import FrameProcessor, hud_vector, is_black
from mikiri_actors.screen.hud.conditions import Capture, Picture
from mikiri_actors.screen.profile import CRASH, TIMEOUT, Profile
from mikiri_actors.screen.safety.commands import check_approved
from mikiri_actors.screen.safety.keyboard import Keyboard, one_player
from mikiri_actors.screen.safety.scheduler import InputScheduler
from mikiri_core.chunk import End
from mikiri_core.errors import Stopped
from mikiri_core.spec import EnvSpec
from mikiri_replay.hosts import Activity

# After a longer gap, one frame no longer follows from the last.
LONGEST_STEP_TICKS = 3
LONGEST_NAP_S = 0.02
TRY_KEYS_EVERY_S = 60
# A person's input is timed by when it is heard, and a gamepad is polled.
LISTENING_NAP_S = 0.005
# A game that changes its video mode has no window for a moment.
CRASHED_AFTER_S = 3

FIGHTING, TAKEN_OVER = "fighting", "you have taken over"
BLIND, RESETTING = "cannot see the fight", "starting the next fight"
ACTIVITIES: dict[str, Activity] = {
    FIGHTING: "playing",
    TAKEN_OVER: "playing",
    BLIND: "playing",
    RESETTING: "resetting",
}

# It is shown each step of a fight: the picture, what each term paid, and whether it was the last.
Watcher = Callable[[Picture, dict[str, float], bool], None]


class ScreenEnv:
    count = 1

    def __init__(
        self,
        profile: Profile,
        spec: EnvSpec,
        desktop: Desktop,
        keyboard: Keyboard,
        human: HumanInput | None = None,
        is_recording: bool = False,
    ) -> None:
        """A person plays all steps of a recording, and otherwise those for which they take over."""
        self.spec = spec
        self.clock = Clock(profile.tick_s)
        self.doing = "starting"
        self.stalled: str | None = None  # Why a fight is not being played.
        self.capture: Capture | None = None
        self.watchers: list[Watcher] = []
        self.steps = Steps(profile, human)
        self._profile = profile
        self._desktop = desktop
        self._keyboard = keyboard
        self._inputs = InputScheduler(keyboard, profile.tick_s)
        self._human, self._is_recording = human, is_recording
        self._gamepad = Gamepad() if human and human.uses_pad else None
        self._processor = FrameProcessor(profile, spec)
        self._liveness = LivenessCheck(profile)
        self._upkeep = UpkeepTimer(profile)
        self._untried: list[Action] = []
        self._try_again_at = 0.0
        self._tracker: EpisodeTracker | None = None
        self._reset: Resetting | None = None
        self._reset_opens_the_game = False
        self._missing_ticks = 0
        self._last_sight: Sight | None = None
        self._terms = np.zeros(len(profile.terms), np.float32)
        self._must_interrupt = False
        self._has_gap = False
        self._captured_at = 0.0

    @property
    def keys_held(self) -> frozenset[str]:
        return self._keyboard.held

    @property
    def person_plays(self) -> bool:
        return self._is_recording or self._keyboard.taken_over

    def nap(self) -> None:
        """Sleeps until there is something to do."""
        if not self.steps.is_due(now()):
            wake_at = min(self.clock.next_at or 0, self._inputs.next_at)
            longest_s = LISTENING_NAP_S if self.person_plays else LONGEST_NAP_S
            time.sleep(max(0, min(longest_s, wake_at - now())))

    def check_stop_key(self) -> None:
        if self._keyboard.stopped:
            raise Stopped("The stop key was pressed.")

    def poll(self) -> TimeStep | None:
        self.check_stop_key()
        self._keep_up()
        self._listen()
        if not self.steps.is_due(now()) and (ticks := self.clock.take(now())):
            self._tick(ticks)
        return self.steps.take(now())

    def act(self, actions: np.ndarray) -> None:
        if not self.steps.awaits_the_agent:
            return
        assert self.capture
        upkeep = self._upkeep.due(self.capture)
        # A fixed delay from capture to key is one that the agent can learn.
        while (left_s := self._captured_at + self._profile.offset_s - now()) > 0:
            time.sleep(max(0, min(left_s, self._inputs.next_at - now())))
            self._keep_up()
        if self.person_plays:
            self.steps.hand_over()
            return
        self._note(self._inputs.play({**self.steps.choose(actions[0].tolist()), **upkeep}))
        self.clock.note_latency(now() - self._captured_at)

    def start_afresh(self) -> None:
        """Leaves a fight that may be under way, if the profile says how."""
        if self._profile.reset_of(TIMEOUT):
            self._begin_reset(TIMEOUT)

    def close(self) -> None:
        self._inputs.let_go()

    def _keep_up_during_a_capture(self) -> float:
        self._keep_up()
        return max(0, self._inputs.next_at - now())

    def _keep_up(self) -> None:
        if self.person_plays:
            self._inputs.let_go()
        self._note(self._inputs.keep_up())

    def _note(self, was_allowed: bool) -> None:
        self._must_interrupt |= not (was_allowed or self.person_plays)

    def _listen(self) -> None:
        if self._human:
            pad = self._gamepad.strokes() if self._gamepad else []
            self._human.hear([*self._desktop.heard(), *pad], now())

    def _tick(self, ticks: int) -> None:
        state, is_paused = self._desktop.look(self._profile.watched), self._keyboard.paused
        can_play = state == WindowState.READY and not is_paused
        self._listen()
        self._captured_at = now()
        self.steps.end_inputs(self._captured_at)
        picture = self._desktop.grab(self._keep_up_during_a_capture) if can_play else None
        self._missing_ticks = self._missing_ticks + 1 if state == WindowState.MISSING else 0
        if picture is None or self._must_interrupt or ticks > LONGEST_STEP_TICKS:
            if not can_play:
                self.doing = "paused" if is_paused else trouble(self._desktop, state)
            self._interrupt()
            if self._missing_ticks and not is_paused:
                self._without_a_window()
            return

        self.capture = self._processor.see(picture)
        if self._tracker:
            self._fight(self._tracker, self.capture)
        else:
            self._between(self.capture)

    def _interrupt(self) -> None:
        """The last action may not have reached the game, or its outcome was not seen."""
        self._inputs.let_go()
        self._must_interrupt = self._has_gap = False
        if self._tracker:
            self._tracker.look_away()
        self.steps.add(None)

    def _without_a_window(self) -> None:
        if self._reset and self._reset_opens_the_game:
            self._go_on_resetting(None)
        elif self._missing_ticks > CRASHED_AFTER_S * self._profile.rate:
            if self._tracker and (last := self._last_sight):
                # The next window shows another fight. This one was cut short, and not lost.
                ending = Ending(0, End.TIMEOUT, CRASH)
                self._add(replace(last, terms=0 * last.terms, ending=ending, by_person=False))
            self._tracker = self._reset = self.stalled = None
            if self._profile.reset_of(CRASH):
                self._begin_reset(CRASH)
                self._reset_opens_the_game = True

    def _between(self, capture: Capture) -> None:
        profile = self._profile
        if self._reset and not self.person_plays:
            self._go_on_resetting(capture)
            return
        self._reset = None
        if is_ready(profile, capture):
            self._tracker, self._last_sight = EpisodeTracker(profile), None
            self._fight(self._tracker, capture)
        elif (shown := shown_ending(profile, capture)) and profile.reset_of(shown):
            self._begin_reset(shown)
        else:
            self.doing = (
                "the capture is black" if is_black(capture.picture) else "waiting for a fight"
            )

    def _begin_reset(self, ending: str) -> None:
        if self.person_plays:
            self.doing = "waiting for you to start the next fight"
            return
        self._reset = reset(self._profile, ending, self._inputs, not self._keyboard.is_dry_run)
        self._reset_opens_the_game = any(step.start for step in self._profile.reset_of(ending))
        next(self._reset)

    def _go_on_resetting(self, capture: Capture | None) -> None:
        assert self._reset
        self.doing = RESETTING
        try:
            self._reset.send(capture)
        except StopIteration:
            self._reset = None

    def _add(self, sight: Sight) -> None:
        assert self.capture
        self.steps.add(sight)
        self._last_sight = sight
        weights = zip(self._profile.reward_weights.items(), sight.terms.tolist(), strict=True)
        paid = {name: weight * amount for (name, weight), amount in weights}
        for watcher in self.watchers:
            watcher(self.capture.picture, paid, bool(sight.ending))

    def _fight(self, tracker: EpisodeTracker, capture: Capture) -> None:
        black, frame = is_black(capture.picture), self._processor.frame(capture.picture)
        terms, ending = tracker.judge(capture, black)
        if tracker.is_blind:
            unseen = "the capture is black" if black else "nothing in the HUD can be read"
            stall = unseen if tracker.blind_s > self._profile.fight.blind_s else None
        else:
            stall = self._liveness.trouble(capture, frame)
        if not (ending and ending.end == End.TERMINAL):
            if stall:
                self._stall(stall)
                return
            if self.stalled:  # Neither the wait nor what ended it is the last action's doing.
                self.stalled = None
                self._interrupt()
                return
        self.stalled = None

        self._terms = self._terms + terms if self._has_gap else terms
        if tracker.is_blind and not ending:
            # The last action stays open: it led here, as a deathblow leads to a film.
            self.doing, self._has_gap = BLIND, True
            self._inputs.let_go()
            return

        self.doing = TAKEN_OVER if self._keyboard.taken_over else FIGHTING
        groups = self._profile.action_groups.values()
        sight = Sight(
            at=self._captured_at,
            tick=self.clock.ticks,
            frame=frame,
            hud=hud_vector(capture, self.spec),
            allowed=[[action.is_allowed(capture) for action in each.values()] for each in groups],
            terms=self._terms,
            ending=ending,
            follows_a_gap=self._has_gap,
            by_person=self.person_plays,
        )
        self._add(sight)
        self._has_gap = False
        if ending:
            self._inputs.let_go()
            self._tracker = None
            self._begin_reset(ending.cause)

    def _stall(self, why: str) -> None:
        """Records nothing. Some games stand still until a key comes, so each is tried, rarely."""
        if not self.stalled or now() > self._try_again_at:
            self._try_again_at = now() + TRY_KEYS_EVERY_S
            groups = self._profile.action_groups.values()
            self._untried = [a for group in groups for a in group.values() if not a.is_idle]
            self._inputs.let_go()
        self.stalled, self.doing = why, f"paused: {why}"
        assert self.capture
        self._untried = [each for each in self._untried if each.is_allowed(self.capture)]
        if why == FROZEN and self._untried and not self.person_plays:
            self._note(self._inputs.play({"trial": self._untried.pop(0).presses}))
        else:
            self._inputs.let_go()


@contextmanager
def open_screen_env(
    profile: Profile,
    spec: EnvSpec,
    dry_run: bool,
    recorded: HumanInput | None = None,
    hears_a_person: bool = True,
) -> Iterator[ScreenEnv]:
    presses, hotkeys = not (dry_run or recorded), dict(profile.hotkeys)
    if presses:
        check_approved(profile.commands)
    if not hears_a_person:
        hotkeys.pop("takeover_key", None)
    human = recorded or (HumanInput(profile) if "takeover_key" in hotkeys else None)
    with (
        one_player() if presses else nullcontext(),
        closing(open_desktop(profile.window)) as desktop,
        Keyboard(desktop, **hotkeys, dry_run=not presses) as keyboard,
    ):
        desktop.keep_awake()
        yield ScreenEnv(profile, spec, desktop, keyboard, human, bool(recorded))
