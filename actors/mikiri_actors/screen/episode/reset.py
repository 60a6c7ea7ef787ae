"""The steps from the end of one fight to the start of the next."""

from collections.abc import Callable, Generator
from dataclasses import dataclass

from mikiri_actors.screen.controller.controls import ResetStep
from mikiri_actors.screen.episode.routes import follow
from mikiri_actors.screen.frame_processor import is_black
from mikiri_actors.screen.hud.conditions import Capture, all_hold
from mikiri_actors.screen.profile import TIMEOUT, Profile
from mikiri_actors.screen.safety import commands
from mikiri_actors.screen.safety.scheduler import InputScheduler

# It is sent each tick's capture, or None while the game is closed. Its time is ticks, so a pause
# stops it too.
Resetting = Generator[None, Capture | None, None]
# The same, but it returns what went wrong, if anything did.
Attempt = Generator[None, Capture | None, str | None]


class Stuck(Exception):
    """The screen is not what the profile expects, and more keys could do harm."""


def shown_ending(profile: Profile, capture: Capture) -> str | None:
    return next((n for n, end in profile.screens.items() if all_hold(end.when, capture)), None)


def is_ready(profile: Profile, capture: Capture) -> bool:
    shows_fight = all_hold(profile.fight.ready, capture) and not is_black(capture.picture)
    return shows_fight and not shown_ending(profile, capture)


def reset(
    profile: Profile, ending: str, inputs: InputScheduler, runs_commands: bool = True
) -> Resetting:
    yield  # In this tick the fight's last chunk leaves, and its keys come up.
    way = _Way(profile, inputs, runs_commands)
    if ending == TIMEOUT and not profile.reset_of(TIMEOUT):
        # Nothing says how to start again, but most games end a player who stands still.
        capture = profile.screens and (yield from way.wait_for(lambda c: shown_ending(profile, c)))
        if not capture:
            return
        ending = shown_ending(profile, capture) or ending
    screen = ending
    for _ in range(profile.fight.reset_tries):
        # One screen can lead to another, as game over does to a title. Each has a turn a try.
        passed: set[str] = set()
        while screen not in passed:
            passed.add(screen)
            failed = yield from way.leave(screen)
            if not failed:
                return
            # The game may have got there without the step that failed.
            capture = yield
            if capture and is_ready(profile, capture) and _shows_if_it_worked(profile, screen):
                return
            failed_after, screen = screen, way.screen_to_leave(capture) or screen
    tries = profile.fight.reset_tries
    raise Stuck(f'The reset after "{failed_after}" failed {tries} times, at {failed}.')


def _shows_if_it_worked(profile: Profile, screen: str) -> bool:
    """A fight also looks ready in its middle, at a route's wrong end, and on a wrong save."""
    steps = profile.reset_of(screen)
    return screen != TIMEOUT and not any(step.route or step.run for step in steps)


@dataclass
class _Way:
    profile: Profile
    inputs: InputScheduler
    runs_commands: bool

    def screen_to_leave(self, capture: Capture | None) -> str | None:
        shown = capture and shown_ending(self.profile, capture)
        return shown if shown and self.profile.reset_of(shown) else None

    def leave(self, screen: str) -> Attempt:
        for number, step in enumerate(self.profile.reset_of(screen), 1):
            if why := (yield from self._begin(step)):
                return f"step {number}: {why}"
            if not (yield from self._take(step)):
                return f"step {number}"

        def has_left(capture: Capture) -> bool:
            shown = self.screen_to_leave(capture)
            return shown not in (None, screen) or is_ready(self.profile, capture)

        capture = yield from self.wait_for(has_left)
        return None if capture and is_ready(self.profile, capture) else "fight.ready"

    def wait_for(
        self, holds: Callable[[Capture], object]
    ) -> Generator[None, Capture | None, Capture | None]:
        for _ in range(max(1, round(self.profile.fight.ready_s * self.profile.rate))):
            if (capture := (yield)) and holds(capture):
                return capture
        return None

    def _begin(self, step: ResetStep) -> Attempt:
        """Follows its route, or runs its command."""
        if step.route:
            route = self.profile.routes[step.route]
            lost = yield from follow(route, self.profile.tick_s, self.inputs)
            return lost and f'the route "{step.route}" failed, since {lost}'
        # A second try must not open a second copy of the game.
        if not (step.command and self.runs_commands) or (step.start and (yield)):
            return None
        process = commands.launch(step.command)
        for _ in range(max(1, round(step.limit_s * self.profile.rate))):
            has_window = bool((yield))
            # A launcher may end well long before the game's window opens.
            if code := process.poll():
                return f"its command ended with {code} (see {commands.output_path()})"
            if has_window if step.start else code == 0:
                return None
        process.kill()
        process.wait()
        return "no window opened" if step.start else "its command did not end"

    def _take(self, step: ResetStep) -> Generator[None, Capture | None, bool]:
        """Presses its keys and waits. False if it ran out of time."""
        spent_s = busy_until_s = 0.0
        while True:
            if not spent_s or (step.repeat and spent_s >= busy_until_s):
                self.inputs.play({"reset": [step]})
                busy_until_s = (
                    spent_s + step.wait_s + (step.hold_s if step.keys or any(step.move) else 0)
                )
            capture = yield
            spent_s += self.profile.tick_s
            # What a step waits for ends it at once, even in the middle of a long hold.
            has_come = bool(capture and all_hold(step.until, capture))
            done = has_come if step.until else spent_s >= busy_until_s
            if done or (step.until and spent_s >= step.limit_s):
                self.inputs.let_go()
                return done
