import json
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from rich.console import Console

from mikiri import runs
from mikiri.cli.arguments import AGENT_HELP, BEST_HELP, OWN_PROFILE_HELP, natural, positive
from mikiri.cli.display import points
from mikiri.saved import saved_agent
from mikiri_core.chunk import printable


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", nargs="?", help=AGENT_HELP)
    who = parser.add_mutually_exclusive_group().add_argument
    who("--best", action="store_true", help=BEST_HELP)
    who("--random", action="store_true", help="score random play, for the run to compare with")
    add("--profile", metavar="PROFILE", help=OWN_PROFILE_HELP)
    add("--episodes", metavar="N", type=positive, default=30, help="games (default: 30)")
    add(
        "--sticky",
        action=BooleanOptionalAction,
        help="ALE repeats an action a quarter of the time (default: as in training)",
    )
    add("--seed", metavar="N", type=natural, default=0, help="picks the games (default: 0)")
    add("--video", metavar="FILE", type=Path, help="film the first game, as .mp4 or .webm")
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    from mikiri.evaluation import evaluate  # It imports PyTorch, which is slow.

    where = runs.folder_named(args.run)
    env = saved_agent(where).config().env
    hint = " Click the game to let it play. Its stop key ends this early." * env.is_real_game
    with Console(stderr=True).status(f"Playing {args.episodes} whole games.{hint}"):
        result = evaluate(
            where,
            args.episodes,
            seed=args.seed,
            best=args.best,
            random=args.random,
            sticky=args.sticky,
            profile=args.profile,
            video=args.video,
        )
    if args.json:
        print(json.dumps(result))
        return
    scores = result["scores"]
    mean, median = points(result["mean"]), result["median"]
    how = f", with sticky actions ({chance:g})" if (chance := result["sticky"]) else ""
    if not chance and env.is_ale:
        how = ", without sticky actions"
    print(f"mean {mean}, median {median:g}, over {len(scores)} whole games{how}")
    print("scores:", *(f"{score:g}" for score in scores))
    if terms := result["terms"]:
        print(printable("a mean game: " + ", ".join(f"{p:+.3g} {n}" for n, p in terms.items())))
    if args.video:
        print(f"The first game is in {args.video}.")
