import json
from argparse import Namespace
from pathlib import Path

from rich.console import Console

from mikiri import runs
from mikiri.evaluation import evaluate
from mikiri_cluster.folder import RunFolder
from mikiri_core.errors import MikiriError


def run(args: Namespace) -> None:
    where = runs.named_or_only(args.run)
    if runs.is_url(where):
        raise MikiriError("Checkpoints are in the run folder, so give eval that, not a Redis URL.")
    with Console(stderr=True).status(f"Playing {args.episodes} whole games"):
        result = evaluate(RunFolder(Path(where)), args.episodes, args.seed, args.sticky, args.video)
    if args.json:
        print(json.dumps(result))
        return
    scores = result["scores"]
    print(f"mean {result['mean']:.1f}, median {result['median']:g}, over {len(scores)} whole games")
    print("scores:", *(f"{score:g}" for score in scores))
    if args.video:
        print(f"The first game is in {args.video}.")
