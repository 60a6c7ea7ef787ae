"""What a draft profile makes of each picture, and what it still lacks."""

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np

from mikiri.profile_file import Draft
from mikiri.web.calibrate.images import is_grey, reader_for
from mikiri_actors.screen.episode.reset import is_ready
from mikiri_actors.screen.frame_processor import read_hud
from mikiri_actors.screen.hud.conditions import Picture, all_hold
from mikiri_actors.screen.profile import Profile
from mikiri_core.config.schema import validated
from mikiri_core.errors import MikiriError

EMPTY_ENOUGH = 0.02
_SEEING = "bars", "numbers", "events", "endings", "fight", "routes", "rewards"
# What is seen can be shown before the rest has been filled in.
_STAND_IN = {"name": "-", "window": "-", "actions": {"a": {}, "b": {}}, "rewards": {"time": 0}}


def seeing_part(draft: Draft) -> Profile:
    parts = {key: draft[key] for key in _SEEING if draft.get(key)}
    return validated(Profile, _STAND_IN | parts, "Not yet valid")


def problem_of(draft: Draft) -> str | None:
    """Why it cannot be saved."""
    if not draft.get("window"):
        return "Choose the game's window."
    if len(draft.get("actions", {})) < 2 and not draft.get("groups"):
        return "Add the actions that the agent may take."
    if not draft.get("rewards"):
        return "Give the agent a reward: a bar, a number, survival or an ending."
    try:
        validated(Profile, draft, "Not yet valid")
    except MikiriError as error:
        return str(error)
    return None


def review(draft: Draft, pictures: Mapping[int, Picture]) -> dict[str, Any]:
    try:
        profile = seeing_part(draft)
    except MikiriError as error:
        return {"shots": {}, "advice": [], "problem": str(error)}
    shots = {id_: _seen(profile, picture) for id_, picture in pictures.items()}
    advice = [*_advice(profile), *_endings_among_the_living(profile, shots.values())]
    if pictures and all(map(is_grey, pictures.values())):
        advice.append("What is marked on a grey picture will not match a game in colour.")
    return {"shots": shots, "advice": advice, "problem": problem_of(draft)}


def _seen(profile: Profile, picture: Picture) -> dict[str, Any]:
    capture = read_hud(picture, reader_for(picture, profile.bars), profile.numbers)
    height, width = picture.shape[:2]
    screens = {name: each.when for name, each in profile.events.items()}
    screens |= {name: each.when for name, each in profile.screens.items()}
    return {
        "values": {**capture.readings, **capture.numbers},
        "showing": [name for name, when in screens.items() if all_hold(when, capture)],
        "ready": is_ready(profile, capture),
        "boxes": {
            name: np.divide(bar.pixel_box(width, height), [width, height] * 2).tolist()
            for name, bar in profile.bars.items()
        },
    }


def _advice(profile: Profile) -> Iterator[str]:
    for name, number in profile.numbers.items():
        if number.untaught:
            yield f"{name} is unknown whenever it shows {', '.join(number.untaught)}."
    if not profile.screens:
        yield "With no ending, the host cannot tell that a game is over, or start another."
    for name, ending in profile.endings.items():
        if not ending.reset:
            yield f"After {name}, the host presses nothing, and waits for a game to begin."
    if not profile.fight.ready:
        yield "Any screen that is no ending counts as play, menus too."


def _endings_among_the_living(profile: Profile, shots: Collection[dict[str, Any]]) -> Iterator[str]:
    """A dead face can be very like a hurt one."""
    for ending, reading in product(profile.screens, [*profile.bars, *profile.numbers]):
        values = {each["values"][reading] for each in shots if ending in each["showing"]}
        if 0 in values and (highest := max(filter(None, values), default=0)) > EMPTY_ENOUGH:
            yield (
                f"{ending} shows where {reading} is 0, but also where it is {highest:.3g}."
                " If the game goes on there, use End at 0 in its place."
            )
