"""The steps from the end of one fight to the start of the next."""

from collections.abc import Callable, Generator
from functools import partial

from mikiri_actors.game.conditions import Sight, all_hold
from mikiri_actors.game.eyes import is_black
from mikiri_actors.game.hands import Hands
from mikiri_actors.game.profile import Profile, ResetStep


class Stuck(Exception):
    """The screen is not what the profile expects, and more keys could do harm."""


def shown_ending(profile: Profile, sight: Sight) -> str | None:
    return next((name for name, end in profile.endings.items() if all_hold(end.when, sight)), None)


def is_ready(profile: Profile, sight: Sight) -> bool:
    shows_fight = all_hold(profile.fight.ready, sight) and not is_black(sight.picture)
    return shows_fight and not shown_ending(profile, sight)


def reset(profile: Profile, ending: str, hands: Hands) -> Generator[None, Sight, None]:
    """Send it each tick's sight until it ends. Its time is ticks, so a pause stops it too."""
    steps = profile.endings[ending].reset if ending in profile.endings else ()
    ready = partial(is_ready, profile)
    yield  # In this tick the fight's last chunk leaves, and its keys come up.
    for _ in range(profile.fight.reset_tries):
        for number, step in enumerate(steps, 1):
            until = partial(all_hold, step.until) if step.until else None
            if not (yield from _take(step, until, profile.tick_s, hands)):
                failed = f"step {number}"
                break
        else:
            wait = ResetStep(limit_s=profile.fight.ready_s)
            if (yield from _take(wait, ready, profile.tick_s, hands)):
                return
            failed = "fight.ready"
        # The game may have got there without the step that failed.
        if ready((yield)):
            return
    raise Stuck(
        f'The reset after "{ending}" failed {profile.fight.reset_tries} times, at {failed}.'
    )


def _take(
    step: ResetStep, until: Callable[[Sight], bool] | None, tick_s: float, hands: Hands
) -> Generator[None, Sight, bool]:
    """Returns False if the step ran out of time."""
    spent_s = busy_until_s = 0.0
    while True:
        if not spent_s or (step.repeat and spent_s >= busy_until_s):
            hands.press(step.keys, step.hold_s)
            busy_until_s = spent_s + step.wait_s + (step.hold_s if step.keys else 0)
        sight = yield
        spent_s += tick_s
        # What a step waits for ends it at once, even in the middle of a long hold.
        done = until(sight) if until else spent_s >= busy_until_s
        if done or (until and spent_s >= step.limit_s):
            hands.let_go()
            return done
