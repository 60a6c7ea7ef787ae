"""The steps from the end of one fight to the start of the next."""

from collections.abc import Callable, Generator
from functools import partial

from mikiri_actors.screen.controller.controls import ResetStep
from mikiri_actors.screen.frame_processor import is_black
from mikiri_actors.screen.hud.conditions import Capture, all_hold
from mikiri_actors.screen.profile import Profile
from mikiri_actors.screen.safety.scheduler import InputScheduler


class Stuck(Exception):
    """The screen is not what the profile expects, and more keys could do harm."""


def shown_ending(profile: Profile, capture: Capture) -> str | None:
    return next(
        (name for name, end in profile.endings.items() if all_hold(end.when, capture)), None
    )


def is_ready(profile: Profile, capture: Capture) -> bool:
    shows_fight = all_hold(profile.fight.ready, capture) and not is_black(capture.picture)
    return shows_fight and not shown_ending(profile, capture)


def reset(profile: Profile, ending: str, inputs: InputScheduler) -> Generator[None, Capture, None]:
    """Send it each tick's capture until it ends. Its time is ticks, so a pause stops it too."""
    yield  # In this tick the fight's last chunk leaves, and its keys come up.
    screen = ending
    for _ in range(profile.fight.reset_tries):
        # One screen can lead to another, as game over does to a title. Each has a turn a try.
        passed: set[str] = set()
        while screen not in passed:
            passed.add(screen)
            failed = yield from _leave(profile, screen, inputs)
            if not failed:
                return
            # The game may have got there without the step that failed.
            capture = yield
            if is_ready(profile, capture):
                return
            failed_after, screen = screen, _screen_to_leave(profile, capture) or screen
    tries = profile.fight.reset_tries
    raise Stuck(f'The reset after "{failed_after}" failed {tries} times, at {failed}.')


def _screen_to_leave(profile: Profile, capture: Capture) -> str | None:
    shown = shown_ending(profile, capture)
    return shown if shown and profile.endings[shown].reset else None


def _leave(
    profile: Profile, screen: str, inputs: InputScheduler
) -> Generator[None, Capture, str | None]:
    """Returns the part that did not lead to a fight, if any."""
    steps = profile.endings[screen].reset if screen in profile.endings else ()
    for number, step in enumerate(steps, 1):
        until = partial(all_hold, step.until) if step.until else None
        if not (yield from _take(step, until, profile.tick_s, inputs)):
            return f"step {number}"

    def has_left(capture: Capture) -> bool:
        return is_ready(profile, capture) or _screen_to_leave(profile, capture) not in (
            None,
            screen,
        )

    wait = ResetStep(limit_s=profile.fight.ready_s)
    capture = yield from _take(wait, has_left, profile.tick_s, inputs)
    return None if capture and is_ready(profile, capture) else "fight.ready"


def _take(
    step: ResetStep, until: Callable[[Capture], bool] | None, tick_s: float, inputs: InputScheduler
) -> Generator[None, Capture, Capture | None]:
    """Returns the capture that ended the step, or None if it ran out of time."""
    spent_s = busy_until_s = 0.0
    while True:
        if not spent_s or (step.repeat and spent_s >= busy_until_s):
            inputs.play({"reset": [step]})
            busy_until_s = (
                spent_s + step.wait_s + (step.hold_s if step.keys or any(step.move) else 0)
            )
        capture = yield
        spent_s += tick_s
        # What a step waits for ends it at once, even in the middle of a long hold.
        done = until(capture) if until else spent_s >= busy_until_s
        if done or (until and spent_s >= step.limit_s):
            inputs.let_go()
            return capture if done else None
