"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class MikiriError(Exception):
    """One line that says what is wrong and what to do. It is shown with no traceback."""


class Stopped(MikiriError):
    """Play has ended because someone wanted it to. It is no fault."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, with a space before it, or nothing."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    return f' Did you mean "{by_lower_case[nearest[0]]}"?' if nearest else ""
