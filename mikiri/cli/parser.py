"""The command line. Only the chosen command is imported, so that each starts quickly."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module

# Each command's module, which has `add_arguments` and `run`, and its purpose.
COMMANDS = {
    "train": ("runs.train", "train an agent, or go on with a run"),
    "eval": ("runs.eval", "score the newest checkpoint on whole games"),
    "export": ("runs.export", "write the agent as ONNX and safetensors"),
    "dashboard": ("runs.dashboard", "show a live or finished run on a web page"),
    "compare": ("runs.compare", "compare runs, grouped over seeds, with intervals"),
    "status": ("runs.status", "show how a live or finished run is doing"),
    "scale": ("runs.scale", "change how many actors a live run has"),
    "invite": ("runs.invite", "let one game host join a run"),
    "host": ("games.host", "play a real game on this screen, for a run"),
    "record": ("games.record", "record your own play, for an agent to start from"),
    "route": ("games.route", "record the way back to a fight, or try it"),
    "approve": ("games.approve", "read the commands that a profile runs, and allow them here"),
    "play": ("games.play", "watch the trained agent, in a window or on the real game"),
    "doctor": ("doctor.command", "check this machine, a game and the link, and name cures"),
    "arena": ("games.arena", "open mikiri's own small fighting game"),
    "calibrate": ("games.calibrate", "make or correct a game's profile, in the browser"),
    "hud": ("games.hud", "work with a game's bars and numbers"),
}


def parse(words: Sequence[str], **known: object) -> Namespace:
    """The command's arguments, and as `command` the function that takes them."""
    root = ArgumentParser(prog="mikiri", description="Learn games from pixels.")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    for name, (home, purpose) in COMMANDS.items():
        parser = commands.add_parser(name, help=purpose, description=purpose)
        if name in words[:1]:
            module = import_module(f"mikiri.cli.{home}")
            module.add_arguments(parser)
            parser.set_defaults(command=module.run)
    return root.parse_args(words, Namespace(**known))
