"""The controller on Freedoom 2 in Chocolate Doom, from Debian's packages. It needs an X11 display.

An agent turns by mouse while it strafes and fires. Then a script plays through xdotool while
`record` listens, and the labels are compared with what was sent.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mikiri_actors.screen.controller.human_input import HumanInput
from mikiri_actors.screen.env import open_screen_env
from mikiri_actors.screen.profile import Profile

TITLE = "Freedoom*"
TURNS = {"spin_left": -120, "left": -30, "right": 30, "spin_right": 120}
PROFILE = {
    "name": "freedoom",
    "window": TITLE,
    "view": [0, 0, 1, 0.8],
    "groups": {
        "look": {name: {"move": [counts, 0]} for name, counts in TURNS.items()},
        "strafe": {"left": {"keys": [","]}, "right": {"keys": ["."]}},
        "weapon": {"fire": {"keys": ["mouse_left"], "hold_s": 0.06}},
    },
    "rewards": {"time": 1},
    "fight": {"frozen_s": 600},
}
XDOTOOL_KEYS = {",": "comma", ".": "period"}
AMMO = np.s_[410:450, 5:88]


@contextmanager
def freedoom() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        settings, extra = Path(folder, "default.cfg"), Path(folder, "extra.cfg")
        settings.write_text("screenblocks 10\n")
        extra.write_text("fullscreen 0\nshow_endoom 0\nforce_software_renderer 1\n")
        options = "-iwad freedoom2.wad -window -geometry 640x480 -warp 1 -nomonsters -nosound"
        command = ["/usr/games/chocolate-doom", "-config", settings, "-extraconfig", extra]
        with subprocess.Popen([*command, *options.split()], stdout=subprocess.DEVNULL) as game:
            try:
                time.sleep(5)
                yield
            finally:
                game.kill()


def next_step(env):
    while not (step := env.poll()):
        env.nap()
    return step


def pan(before: np.ndarray, after: np.ndarray) -> int:
    """How many pixels the middle of the view has moved to the left."""
    old, new = (each[120:260, :, 1].astype(float) for each in (before, after))
    return min(
        range(-200, 201), key=lambda x: np.abs(old[:, 220:420] - new[:, 220 - x : 420 - x]).mean()
    )


def play(profile: Profile) -> None:
    with open_screen_env(profile, profile.spec(64, False, 1), dry_run=False) as env:
        for look, name in enumerate(["none", *TURNS]):
            pictures = []
            for tick in range(14):
                while not next_step(env).observation:
                    pass
                pictures.append(env.capture.picture)
                # It begins by only turning, since strafing pans the view too.
                together = 4 <= tick < 8
                env.act(np.array([[look * (tick < 8), together * (1 + look % 2), together]]))
            pans = [pan(*pictures[tick : tick + 2]) for tick in (1, 2, 3)]
            has_fired = not np.array_equal(pictures[0][AMMO], pictures[-1][AMMO])
            print(
                f"{name}: the view pans {np.median(pans):+.0f} px a step; ammo changed: {has_fired}"
            )


def record(profile: Profile, steps: int) -> None:
    rng, groups = (
        np.random.default_rng(0),
        [[*each.values()] for each in profile.action_groups.values()],
    )
    sent, labels, held = {}, {}, set()
    spec, person = profile.spec(64, False, 1), HumanInput(profile)
    with open_screen_env(profile, spec, dry_run=False, recorded=person) as env:
        begun = None
        while len(labels) < steps:
            tick, step = env.clock.ticks, env.poll()
            if env.clock.ticks > tick:
                choices = sent[env.clock.ticks] = [rng.integers(len(group)) for group in groups]
                look, strafe, weapon = (group[n] for group, n in zip(groups, choices, strict=True))
                words = ["sleep", 0.01, *["mousedown", 1, "mouseup", 1] * bool(weapon.keys)]
                for key in held ^ set(strafe.keys):
                    words += [
                        "keyup" if key in held else "keydown",
                        "--delay",
                        0,
                        XDOTOOL_KEYS[key],
                    ]
                for _ in range(3):
                    words += ["mousemove_relative", "--", look.move[0] // 3, 0, "sleep", 0.005]
                held = set(strafe.keys)
                subprocess.Popen(["xdotool", *map(str, words)])
            if step and step.outcome:
                labels[begun] = step.outcome.actions[0]
            if step:
                begun = env.clock.ticks
            env.nap()
    subprocess.run(["xdotool", "keyup", *XDOTOOL_KEYS.values()], check=True)
    shares = np.mean([labels[tick] == sent[tick] for tick in labels], axis=0)
    for name, share in zip(profile.action_groups, shares, strict=True):
        print(f"{name}: {share:.1%} of {steps} labels match what was sent")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500)
    steps, profile = parser.parse_args().steps, Profile.model_validate(PROFILE)
    with freedoom():
        play(profile)
        record(profile, steps)


if __name__ == "__main__":
    main()
