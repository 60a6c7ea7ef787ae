"""How many steps each recipe needs in the windowless arena, over seeds.

Runs that are already finished in the folder are kept, so it can be stopped and started again.
"""

import argparse
import csv
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

import mikiri
from benchmarks import true_state, windowless
from mikiri.settings import parse_assignments, request
from mikiri_actors.chunk_builder import ChunkBuilder
from mikiri_actors.envs.emulators import open_emulator, spec_of
from mikiri_core.chunk import ChunkCodec, WeightsVersion
from mikiri_core.config.run import EnvConfig
from mikiri_core.config.schema import merged
from mikiri_core.recording import Recording, recording
from mikiri_core.spec import Decision
from tests.actors.arena import duellists

# The algorithm and the preset of each. "no-demos" tells the demos' worth from that of a low ε.
RECIPES = {
    "dqn": ("dqn", None),
    "ac": ("ac", None),
    "demos": ("dqn", None),
    "no-demos": ("dqn", None),
    "post-dqn": ("dqn", "post-dqn"),
    "post-ac": ("ac", "post-ac"),
}
WINDOW, WINS = 10, 8
DEMO_STEPS, DEMO_LATE_TICKS, DEMO_ERRS = 3000, 15, 0.1


def settings_of(mode, recipe, overrides):
    """What `mikiri train` would use for the real window."""
    algo, preset = RECIPES[recipe]
    overrides = merged({"learner": {"algo": algo}}, overrides)
    head_start = {} if "demos" in recipe else None
    name = windowless.profile_of(mode).name
    values = request(name, overrides, None, preset, head_start).config.model_dump()
    options = {"mode": mode} | {key: values["env"][key] for key in ("size", "colour")}
    values["env"] |= {"id": windowless.ID, "options": options}
    values["learner"]["reward_weights"] = {}
    del values["budget"], values["seed"], values["ac" if algo == "dqn" else "dqn"]
    for key in ("life_penalty", "life_ends_return"):
        del values["learner"][key]
    return values


def without_pixels(values, state):
    kept = "temperature", "inertia", "memory", "predicts", "hidden"
    network = {key: values["network"][key] for key in kept} | {"standardise": False}
    env = {"id": true_state.IDS[state], "count": 1, "stack": values["env"]["stack"]}
    if state == "whole":  # A small network with no memory will do.
        network |= {"hidden": 128, "memory": False, "predicts": False}
        env["stack"] = 1
    learner = {key: value for key, value in values["learner"].items() if key != "shift"}
    return values | {"env": env, "network": network, "learner": learner}


def without_a_window(path, env):
    """A recording's chunks under the windowless arena's spec, which has one reward term."""
    terms = np.float32(list(windowless.profile_of(env.options["mode"]).reward_weights.values()))
    return [replace(c, rewards=c.rewards @ terms[:, None]) for c in Recording.read(path).chunks()]


def scripted_duels(env):
    """Five minutes of a script that is 250 ms late, and errs in a tenth of its choices."""
    emulator, script = open_emulator(env, 1, 1000), duellists.Late(DEMO_LATE_TICKS, DEMO_ERRS)
    arena = emulator._envs.envs[0].unwrapped
    arena.watch = script.look
    builder, idle, chunks = ChunkBuilder(emulator.spec, 1), Decision.idle(emulator.spec, 1), []
    for _ in range(DEMO_STEPS):
        outcome, observation, _ = emulator.poll()
        chunks += builder.record(outcome, idle, WeightsVersion(0, 0)) if outcome else []
        builder.observe(observation)
        action, move = script.choose()
        emulator.act(np.array([[duellists.ACTIONS.index(action), duellists.MOVES.index(move)]]))
    return chunks


def outcome(run: Path) -> str:
    with (run / "episodes.csv").open() as file:
        fights = list(csv.DictReader(file))
    won = [fight["end"] == "victory" for fight in fights]
    last = next((n for n in range(WINDOW, len(won) + 1) if sum(won[n - WINDOW : n]) >= WINS), None)
    when = f"at step {int(fights[last - 1]['env_steps']):,}" if last else "never"
    score = np.mean([float(fight["score"]) for fight in fights[-WINDOW:]])
    return (
        f"won {sum(won)} of {len(won)}; {WINS} of the last {WINDOW} {when};"
        f" at the end {sum(won[-WINDOW:])}, with a score of {score:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=["dqn", "ac"])
    parser.add_argument("--modes", nargs="+", default=["duel"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--steps", type=int, default=36_000)
    parser.add_argument("--set", action="append", default=[], help="as for `mikiri train`")
    parser.add_argument("--demos", type=Path, help="from benchmarks.record_arena; not for a duel")
    parser.add_argument("--true-state", choices=true_state.IDS, help="the duel, without pixels")
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    for seed, mode, recipe in product(args.seeds, args.modes, args.recipes):
        settings, demos = settings_of(mode, recipe, parse_assignments(args.set)), []
        if recipe == "demos":
            env, demos = EnvConfig(**settings["env"]), [args.folder / f"{mode}.mikiri"]
            chunks = scripted_duels(env) if mode == "duel" else without_a_window(args.demos, env)
            spec = spec_of(env)
            demos[0].write_bytes(recording(spec, map(ChunkCodec(spec).encode, chunks)))
        if args.true_state:
            settings = without_pixels(settings, args.true_state)
        run = mikiri.train(
            settings["env"]["id"],
            run=args.folder / f"{mode}-{recipe}-seed{seed}",
            settings=settings,
            demos=demos,
            seed=seed,
            steps=args.steps,
            serial=True,
        )
        print(f"{run.path.name}: {outcome(run.path)}", flush=True)


if __name__ == "__main__":
    main()
