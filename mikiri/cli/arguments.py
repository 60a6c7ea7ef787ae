"""Kinds of argument that several commands take."""

import argparse

PROFILE_HELP = "a TOML file, or a shipped one such as arena, freedoom or sekiro"
OWN_PROFILE_HELP = "a real game's profile, in place of the one that it was trained with"
AGENT_HELP = "a run folder or an export"
BEST_HELP = "use the checkpoint with the best training score, not the newest"
RUN_HELP = "a run folder or a Redis URL (default: $MIKIRI_RUN, then the only live local run)"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1, not {text!r}")
    return int(text)


def natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"give a whole number from 0, not {text!r}")
    return int(text)


def window_size(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    if not all(side.isdecimal() and 100 <= int(side) <= 8192 for side in (width, height)):
        raise argparse.ArgumentTypeError(f"give a size such as 1280x720, not {text!r}")
    return int(width), int(height)
