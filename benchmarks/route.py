"""Records a walk of 20 s through Freedoom's MAP01, and counts how often the host repeats it.

Open the game as docs/your-own-game.md says, and give it the focus. A script does the walking.
"""

import argparse
import subprocess
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from mikiri import profiles
from mikiri_actors.screen.actor import save_picture
from mikiri_actors.screen.desktop import open_desktop
from mikiri_actors.screen.route_session import record_route, try_route

# Seconds of walking, and then a turn in degrees to the right.
LEGS = (1.5, 90), (1.5, -90), (2, -90), (2, 90), (1.5, 180), (2, 45), (2, -135)
COUNTS_A_DEGREE = 65536 / 360 / 8


def turn(degrees: float) -> list[object]:
    parts = round(abs(degrees) / 3)
    return [
        "mousemove_relative",
        "--",
        round(COUNTS_A_DEGREE * degrees / parts),
        0,
        "sleep",
        0.02,
    ] * parts


def xdotool(*words: object) -> subprocess.Popen:
    return subprocess.Popen(["xdotool", *map(str, words)])


def restart() -> None:
    xdotool("type", "--delay", 40, "idclev01").wait()
    time.sleep(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=50)
    parser.add_argument("--pictures", type=Path, help="keep the last picture of each try here")
    args, profile = parser.parse_args(), profiles.load("freedoom")

    def keep(name: str) -> None:
        with closing(open_desktop(profile.window)) as desktop:
            if args.pictures:
                save_picture(desktop.grab(), args.pictures / f"{name}.png")

    walk = []
    for seconds, degrees in LEGS:
        walk += ["keydown", "Up", "sleep", seconds, "keyup", "Up", "sleep", 0.4, *turn(degrees)]
    restart()
    with xdotool("sleep", 3, "key", "F7", "sleep", 0.3, *walk, "sleep", 0.5, "key", "F8"):
        route = record_route(profile)
    keep("recorded")
    outcomes: Counter[str] = Counter()
    for degrees in (20, 90, 180, -90):
        restart()
        xdotool(*turn(degrees)).wait()
        print(f"Turned by {degrees}° first: {try_route(profile, route) or 'arrived'}", flush=True)
    for number in range(args.tries):
        restart()
        outcomes[try_route(profile, route) or "arrived"] += 1
        keep(str(number))
        print(f"{route.lasts_s:.0f} s: {dict(outcomes)}", flush=True)


if __name__ == "__main__":
    main()
