"""Where a run's Redis URL is kept. It holds a password, so only its owner may read it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mikiri_core.errors import MikiriError

VARIABLE = "MIKIRI_REDIS"
OWN, LENT = "url", "lent-url"
OWN_SERVER, HIDDEN = "own", "PASSWORD"


def without_password(url: str) -> str:
    url = re.sub(r"(://[^:/@]*:)[^/]+@", rf"\g<1>{HIDDEN}@", url)
    return re.sub(r"(password=)[^&]+", rf"\g<1>{HIDDEN}", url)


def chosen_url(given: str | None, last: str | None) -> str | None:
    """The Redis to use, or None for the run's own. `last` is the one that --redis last gave."""
    if given == OWN_SERVER:
        return None
    if url := given or url_from_environment():
        return url
    if last and HIDDEN in last:
        raise MikiriError(
            f"The run's replay is on another Redis. Give --redis {last} again,"
            f" or --redis {OWN_SERVER} to go on without that replay."
        )
    return last


def url_from_environment() -> str | None:
    """The variable holds a URL, or the path of a file that does."""
    value = os.environ.get(VARIABLE)
    if not value or "://" in value:
        return value or None
    try:
        return Path(value).read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        # The value is not shown: it may be a mistyped URL, with its password.
        raise MikiriError(f"{VARIABLE} is neither a Redis URL nor a readable file.") from error


def saved_url(folder: Path, name: str = OWN) -> str | None:
    path = folder / name
    return path.read_text("utf-8") if path.exists() else None


def save_url(folder: Path, url: str, name: str = OWN) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    path = folder / name
    path.unlink(missing_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(url, "utf-8")
    return path


@contextmanager
def lent_url(folder: Path, url: str | None) -> Iterator[None]:
    """The user's own server is in the run folder only while the run is live.

    One from the environment is not written at all: other commands find it there too.
    """
    (folder / LENT).unlink(missing_ok=True)  # A run that was killed has left its own.
    if url and url != url_from_environment():
        save_url(folder, url, LENT)
    try:
        yield
    finally:
        (folder / LENT).unlink(missing_ok=True)


def live_url(folder: Path) -> str | None:
    """How this user's other commands reach the Redis of the run that is live in `folder`."""
    return saved_url(folder, LENT) or url_from_environment() or saved_url(folder)
