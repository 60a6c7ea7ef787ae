"""The steps from the end of one fight to the start of the next."""

from collections.abc import Generator, Sequence

from mikiri_actors.game.conditions import Sight, all_hold
from mikiri_actors.game.hands import Hands
from mikiri_actors.game.profile import Profile, ResetStep


class Stuck(Exception):
    """The screen is not what the profile expects, and more keys could do harm."""


def reset(profile: Profile, ending: str, hands: Hands, sight: Sight) -> Generator[None, Sight, None]:
    """Send it each tick's sight until it ends. Its time is ticks, so a pause stops it too."""
    steps = profile.endings[ending].reset if ending in profile.endings else ()
    ready = ResetStep(until=profile.fight.ready, wait_s=0, limit_s=profile.fight.ready_s)
    for attempt in range(profile.fight.reset_tries):
        if attempt and profile.fight.ready and all_hold(profile.fight.ready, sight):
            return  # The game got there without the step that failed.
        sight, failed = yield from _attempt([*steps, ready], profile.tick_s, hands, sight)
        if failed is None:
            return
    what = f"step {failed + 1}" if failed is not None and failed < len(steps) else "fight.ready"
    raise Stuck(f'The reset after "{ending}" failed {profile.fight.reset_tries} times, at {what}.')


def _attempt(
    steps: Sequence[ResetStep], tick_s: float, hands: Hands, sight: Sight
) -> Generator[None, Sight, tuple[Sight, int | None]]:
    """Returns the last sight, and the index of the step that ran out of time, if one did."""
    for index, step in enumerate(steps):
        press_s = step.wait_s + (step.hold_s if step.keys else 0)
        spent_s = pressed_until_s = 0.0
        while True:
            if not spent_s or (step.repeat and spent_s >= pressed_until_s):
                hands.press(step.keys, step.hold_s)
                pressed_until_s = spent_s + press_s
            sight = yield
            spent_s += tick_s
            # What a step waits for ends it at once, even in the middle of a long hold.
            if all_hold(step.until, sight) if step.until else spent_s >= pressed_until_s:
                hands.let_go()
                break
            if step.until and spent_s >= step.limit_s:
                hands.let_go()
                return sight, index
    return sight, None
