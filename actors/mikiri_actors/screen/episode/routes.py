"""Recording a route, and following one while checking that it leads where it did."""

from collections.abc import Generator, Iterable
from itertools import groupby

import numpy as np

from mikiri_actors.screen.controller.route import Route
from mikiri_actors.screen.desktop.interface import Motion, Stroke
from mikiri_actors.screen.hud.conditions import Box, Capture, Picture, crop, likeness, shrunk
from mikiri_actors.screen.hud.template import to_template
from mikiri_actors.screen.safety.scheduler import InputScheduler

# So coarse that a step to one side, or a foe in the way, changes little.
PICTURE_SIZE = 20, 14
# A picture counts as seen if any capture this near to its time is like it.
SLACK_S = 0.4
# Beside a wall, a small step aside changes the whole picture for some seconds.
MOST_MISSED = 5
# The view may still be settling when a route begins, or when it ends.
SETTLING_S = 3
_MOVE_EVERY_S = 0.01


def follow(
    route: Route, tick_s: float, inputs: InputScheduler
) -> Generator[None, Capture | None, str | None]:
    """Send it each tick's capture. Returns where it was lost, if it was."""
    (_, first), *along, (_, last) = route.pictures

    def shows(capture: Capture | None, picture: str) -> bool:
        if not capture:
            return False
        return likeness(crop(capture.picture, route.box), picture) >= route.likeness

    def wait_for(picture: str) -> Generator[None, Capture | None, bool]:
        for _ in range(1 + round(SETTLING_S / tick_s)):
            if shows((yield), picture):
                return True
        return False

    if not (yield from wait_for(first)):
        return "it does not begin from here"
    at_s, missed = 0.0, 0
    while at_s <= route.lasts_s + tick_s:
        if inputs.route_s is None:  # At the start, and after a pause.
            inputs.follow(route, at_s)
        capture = yield
        at_s = inputs.route_s or at_s
        while along and at_s >= along[0][0] - SLACK_S:
            is_seen = shows(capture, along[0][1])
            if not is_seen and at_s < along[0][0] + SLACK_S:
                break
            missed = 0 if is_seen else missed + 1
            del along[0]
        if missed >= MOST_MISSED:
            inputs.let_go()
            return f"it was lost after {at_s:.0f} s"
    inputs.let_go()
    return None if (yield from wait_for(last)) else "it did not arrive"


class RouteRecorder:
    """Times are seconds from the start."""

    def __init__(self, box: Box, ignored_keys: Iterable[str]) -> None:
        self._box, self._ignored = box, set(ignored_keys)
        self._down_at: dict[str, float] = {}
        self._keys: list[tuple[float, float, str]] = []
        self._motions: list[tuple[float, Motion]] = []
        self._pictures: list[tuple[float, Picture]] = []

    def hear(self, heard: Iterable[Stroke | Motion], at_s: float) -> None:
        for each in heard:
            if isinstance(each, Motion):
                self._motions.append((at_s, each))
            elif each.down and each.key not in self._ignored:
                self._down_at.setdefault(each.key, at_s)
            elif each.key in self._down_at:
                self._keys.append((self._down_at.pop(each.key), at_s, each.key))

    def see(self, picture: Picture, at_s: float) -> None:
        self._pictures.append((at_s, shrunk(crop(picture, self._box), *PICTURE_SIZE)))

    def route(self) -> Route:
        """It ends with the last picture."""
        end_s = round(self._pictures[-1][0], 3)
        keys = sorted([*self._keys, *((at, end_s, key) for key, at in self._down_at.items())])

        def moment(at_s: float) -> float:
            return min(round(at_s, 3), end_s)

        chosen = [(0.0, self._pictures[0][1]), *self._calm_pictures(), self._pictures[-1]]
        return Route(
            box=self._box,
            keys=tuple((moment(down), moment(up), key) for down, up, key in keys),
            moves=tuple((moment(at), right, down) for at, right, down in self._moves()),
            pictures=tuple((moment(at), to_template(picture)) for at, picture in chosen),
        )

    def _calm_pictures(self) -> list[tuple[float, Picture]]:
        """Of each second, the one that a small error in timing would change least."""
        pictures = self._pictures

        def change(place: int) -> float:
            return float(np.abs(pictures[place + 1][1].astype(int) - pictures[place - 1][1]).mean())

        seconds = groupby(range(1, len(pictures) - 1), lambda place: int(pictures[place][0]))
        return [pictures[min(places, key=change)] for _, places in seconds]

    def _moves(self) -> list[tuple[float, int, int]]:
        """Joined, since a mouse may report 8,000 times a second. The sum stays exact."""
        moves, owed = [], np.zeros(2)
        for _, group in groupby(self._motions, lambda each: each[0] // _MOVE_EVERY_S):
            times, motions = zip(*group, strict=True)
            owed += np.sum(motions, 0)
            right, down = owed.round().astype(int).tolist()
            owed -= right, down
            moves += [(times[-1], right, down)] if right or down else []
        return moves
