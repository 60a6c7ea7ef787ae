"""How many steps each recipe needs in the windowless arena, over seeds.

Runs that are already finished in the folder are kept, so it can be stopped and started again.
"""

import argparse
import csv
from dataclasses import replace
from pathlib import Path

import numpy as np

import mikiri
from benchmarks import windowless
from mikiri import presets, profiles
from mikiri_actors.envs.emulators import spec_of
from mikiri_core.chunk import ChunkCodec
from mikiri_core.config.run import EnvConfig
from mikiri_core.config.schema import merged
from mikiri_core.recording import Recording, recording

# What `mikiri train arena` would use, with each flag.
RECIPES = {
    "dqn": ["game"],
    "ac": ["game", "ac", "game-ac"],
    "demos": ["game", "head-start"],
    "no-demos": ["game", "head-start"],  # Tells the demos' worth apart from that of a low ε.
    "post-dqn": ["game", "post-dqn"],
    "post-ac": ["game", "ac", "game-ac", "post-ac"],
}
AS_A_REAL_GAME = {"network": {"standardise": False}, "learner": {"reward_scale": 1}}
WINDOW, WINS = 10, 8


def without_a_window(path: Path, to: Path) -> Path:
    """The same play under the windowless arena's spec, which has one reward term."""
    reward_weights = np.float32(list(profiles.load("arena").reward_weights.values()))
    spec = spec_of(EnvConfig(id=windowless.ID, size=windowless.SIZE))
    chunks = (
        replace(c, rewards=c.rewards @ reward_weights[:, None])
        for c in Recording.read(path).chunks()
    )
    to.write_bytes(recording(spec, map(ChunkCodec(spec).encode, chunks)))
    return to


def outcome(run: Path) -> str:
    with (run / "episodes.csv").open() as file:
        fights = list(csv.DictReader(file))
    won = [fight["end"] == "victory" for fight in fights]
    steps = [0, *(int(fight["env_steps"]) for fight in fights)]
    first = next((n for n in range(len(won)) if won[n] and sum(won[n : n + WINDOW]) >= WINS), None)
    spell = "never"
    if first is not None:
        last = first + np.flatnonzero(won[first:])[WINS - 1] + 1
        spell = f"from step {steps[first]:,} to {steps[last]:,}"
    return f"won {sum(won)} of {len(won)}; {WINS} wins within {WINDOW} fights: {spell}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=["dqn", "ac"])
    parser.add_argument("--modes", nargs="+", default=["boss", "enemies"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--demos", type=Path, help="from benchmarks.record_arena")
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    demos = [without_a_window(args.demos, args.folder / "demos.mikiri")] if args.demos else []
    for seed in args.seeds:
        for mode in args.modes:
            for recipe in args.recipes:
                game = {"env": {"colour": False, "options": {"mode": mode}}}
                run = mikiri.train(
                    windowless.ID,
                    run=args.folder / f"{mode}-{recipe}-seed{seed}",
                    settings=merged(AS_A_REAL_GAME, *map(presets.named, RECIPES[recipe]), game),
                    demos=demos if recipe == "demos" else [],
                    algo="ac" if "ac" in RECIPES[recipe] else "dqn",
                    seed=seed,
                    steps=args.steps,
                    serial=True,
                )
                print(f"{run.path.name}: {outcome(run.path)}", flush=True)


if __name__ == "__main__":
    main()
