"""Scores play that ignores the screen, in any profile's game, through real capture and keys.

Open the game and give it the focus. A trained agent should beat every row.
"""

import argparse
from collections import Counter
from contextlib import closing, suppress
from statistics import fmean, stdev

import numpy as np

from mikiri import profiles
from mikiri.playing import Games
from mikiri_actors.screen.actor import NO_WEIGHTS, NoRun, ScreenActor
from mikiri_core.errors import Stopped
from mikiri_core.process import mikiri_home
from mikiri_core.spec import Decision


class Habit:
    """Each group draws from the named choices that are its own, and otherwise idles."""

    version = NO_WEIGHTS

    def __init__(self, spec, names):
        self._idle, self._rng = Decision.idle(spec, 1), np.random.default_rng(0)
        wanted = np.isin(spec.choice_names, names.split(",")) | (names == "random")
        groups = zip(np.split(wanted, spec.first_choices[1:]), spec.actions, strict=True)
        self._groups = [np.flatnonzero(each).tolist() or [group.idle] for each, group in groups]

    def act(self, *_):
        actions = [[self._rng.choice(choices) for choices in self._groups]]
        return self._idle._replace(actions=np.array(actions))


def blind_play(name: str, policies: list[str], count: int) -> None:
    profile = profiles.load(name)
    spec = profile.spec(36, False, 1)
    for policy in policies:
        games = Games(profile.reward_weights, count)
        actor = ScreenActor(profile, spec, Habit(spec, policy), NoRun(games.note), mikiri_home())
        with closing(actor), suppress(Stopped):
            actor.env.start_afresh()
            while True:
                actor.step()
        scores, lengths, ends = zip(*games.episodes, strict=True)
        print(
            f"{policy}: mean {fmean(scores):.2f}, SD {stdev(scores):.2f},"
            f" {fmean(lengths):.0f} steps, {dict(Counter(ends))}, by term {games.terms}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profile")
    parser.add_argument("policies", nargs="+", help="random, or choices to draw from: left,fire")
    parser.add_argument("--games", type=int, default=30)
    args = parser.parse_args()
    blind_play(args.profile, args.policies, args.games)
