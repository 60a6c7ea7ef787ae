"""A short trial of random play, through the host's own loop, and what it shows."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mikiri.cli.doctor.finding import Finding
from mikiri.cli.doctor.response import chance_of_no_response
from mikiri.cli.games.common import random_policy
from mikiri_actors.screen.actor import NoRun, ScreenActor, save_picture
from mikiri_actors.screen.clock import Clock
from mikiri_actors.screen.env import FIGHTING
from mikiri_actors.screen.hud import HudReader, draw_readings
from mikiri_actors.screen.hud.conditions import Capture
from mikiri_actors.screen.profile import Profile
from mikiri_core.chunk import Chunk
from mikiri_core.config.run import Config
from mikiri_core.errors import MikiriError, Stopped
from mikiri_core.spec import EnvSpec

SIGNIFICANT = 0.01
FEWEST_STEPS = 25
MOST_MISSED = 0.05
LEAST_READ = 0.8
LATE_S = 0.005


class Trial:
    def __init__(self, profile: Profile, home: Path, presses: bool) -> None:
        self._profile, self._home, self._presses = profile, home, presses
        self._chunks: list[Chunk] = []
        # The captures of a fight are kept apart, since a menu rightly shows no bars.
        self._captures: Counter[bool] = Counter()
        self._values: dict[bool, dict[str, list[float]]] = {True: {}, False: {}}
        self._last: dict[bool, Capture] = {}

    def run(self, spec: EnvSpec, config: Config, seconds: float) -> Iterator[Finding]:
        policy, link = random_policy(config, spec), NoRun(self._chunks.append)
        actor = ScreenActor(
            self._profile, spec, policy, link, self._home, dry_run=not self._presses
        )
        failure = None
        with closing(actor):
            try:
                self._play(actor, time.monotonic() + seconds)
            except Stopped:
                raise
            except MikiriError as error:
                cure = "If no key reaches the game, cure that. Else correct the ending's reset."
                failure = Finding("reset", "failed", str(error), cure)
        yield from self._readings()
        yield self._keys(actor.env.doing)
        if failure and self._presses:  # With no keys, no reset could have worked.
            yield failure
        yield self._tick(actor.env.clock)

    def _play(self, actor: ScreenActor, until: float) -> None:
        seen = None
        while time.monotonic() < until:
            actor.step()
            if (capture := actor.env.capture) and capture is not seen:
                seen, fighting = capture, actor.env.doing == FIGHTING
                self._captures[fighting] += 1
                self._last[fighting] = capture
                for name, value in {**capture.readings, **capture.numbers}.items():
                    values = self._values[fighting].setdefault(name, [])
                    values += [] if value is None else [value]

    def _readings(self) -> Iterator[Finding]:
        fought = bool(self._captures[True])
        if not self._values[fought]:
            return
        drawing = draw_readings(self._last[fought].picture, HudReader(self._profile.bars))
        path = save_picture(drawing, self._home / "doctor.png")
        cure = f"See {path}. With the fight on the screen, fit it with `mikiri calibrate`."
        needed = {each.bar or each.number for each in self._profile.fight.ready if not each.absent}
        none_read = not any(self._values[fought].values())
        for name, values in self._values[fought].items():
            check = f"{'bar' if name in self._profile.bars else 'number'} {name}"
            share = len(values) / self._captures[fought]
            detail = f"read in {share:.0%} of captures"
            if values:
                detail += f", from {round(min(values), 2):g} to {round(max(values), 2):g}"
            number = self._profile.numbers.get(name)
            if number and number.untaught:
                detail += f", and the digits {number.untaught} were never taught"
                yield Finding(check, "warning", detail, "Teach them with `mikiri calibrate`.")
            elif share >= LEAST_READ:
                yield Finding(check, "ok", detail)
            elif name in needed or none_read:
                yield Finding(check, "failed", detail, cure)
            else:
                yield Finding(
                    check, "warning", detail, f"Fine if the game hides it. If not: {cure}"
                )

    def _keys(self, doing: str) -> Finding:
        if not self._presses:
            return Finding("keys", "skipped", "nothing was pressed")
        chance, steps = chance_of_no_response(self._chunks)
        if chance <= SIGNIFICANT:
            return Finding("keys", "ok", f"the picture answered {steps} random actions")
        if steps < FEWEST_STEPS:
            detail = f"only {steps} steps could be played. The last state was: {doing}"
            cure = "Start a fight, keep the game in front, and see that `fight.ready` can hold."
            return Finding("keys", "failed", detail, cure)
        cure = (
            "Check the profile's keys against the game's settings, and turn off any input method."
            " If you saw the game answer, give more --seconds."
        )
        return Finding("keys", "failed", f"the picture did not answer {steps} random actions", cure)

    def _tick(self, clock: Clock) -> Finding:
        latency_s, profile = clock.latency_s(90), self._profile
        detail = f"{clock.missed} of {clock.ticks} ticks missed at {profile.rate:g} Hz"
        if latency_s:
            detail += f", capture to key {1000 * latency_s:.0f} ms (90th percentile)"
        if clock.missed > MOST_MISSED * clock.ticks:
            cure = "Make the window smaller, cap the game's frame rate, or lower `rate`."
            return Finding("tick", "failed", detail, cure)
        if latency_s > profile.offset_s + LATE_S:
            cure = f"Keys come at uneven times. Raise `offset_s` to {latency_s:.3f}."
            return Finding("tick", "warning", detail, cure)
        return Finding("tick", "ok", detail)
