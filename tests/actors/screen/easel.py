"""A game whose picture the test paints, in a real window, and a profile for it."""

import tomlkit

from mikiri_actors.screen.profile import Profile
from mikiri_core.config.schema import merged
from tests.actors.screen.remote import TITLE

FLOOR, DEATH, MENU = "#304050", "#800000", "#000080"
NEVER_STALLS = {"frozen_s": 3600, "stale_s": 3600}  # A painting does stand still.


def easel_profile(**changes):
    bar = {"colours": ["#e0d020"], "aspect": "window", "slack": 0.02}
    whole = [0.1, 0.4, 0.9, 0.6]
    values = {
        "name": "easel",
        "window": TITLE,
        "rate": 10,
        "actions": {"wait": {}, "tap": {"keys": ["j"], "hold_s": 0.04}, "walk": {"keys": ["w"]}},
        "bars": {
            "player": bar | {"box": [0.1, 0.1, 0.9, 0.14]},
            "boss": bar | {"box": [0.1, 0.8, 0.9, 0.84]},
        },
        "rewards": {"player": -1, "boss": 1, "death": -5},
        "fight": {"ready": [{"bar": "player"}], "refills": ["boss"], **NEVER_STALLS},
        "endings": {
            "death": {
                "when": [{"box": whole, "colour": DEATH}],
                "for_s": 0,
                "reset": [
                    {"keys": ["enter"], "until": [{"box": whole, "colour": MENU}], "limit_s": 20},
                    {"keys": ["e"], "repeat": True, "until": [{"bar": "player"}], "limit_s": 20},
                ],
            }
        },
    }
    return Profile.model_validate(merged(values, changes))


def easel_file(folder, **changes):
    path = folder / "easel.toml"
    values = easel_profile(**changes).model_dump(mode="json", exclude_unset=True)
    path.write_text(tomlkit.dumps(values), encoding="utf-8")
    return path


def paint(stage, background=FLOOR, player=1.0, boss=1.0):
    """A bar of None is left out."""
    bars = [(0.1, top, 0.8 * fill, 0.04) for top, fill in ((0.1, player), (0.8, boss)) if fill]
    stage(f"scene.update(background={background!r}, bars={bars!r})")
