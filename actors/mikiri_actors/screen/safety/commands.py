"""The programs that a profile's resets run. Profiles get shared, so each needs the user's word."""

import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from mikiri_core.errors import MikiriError
from mikiri_core.process import DETACHED, mikiri_home

# Windows hands these to cmd.exe, which would read its own meanings into the arguments.
_NEEDS_A_SHELL = ".bat", ".cmd"


def resolved(command: Sequence[str]) -> list[str]:
    """With the program's whole path, so that an approval cannot pass to another of its name."""
    program, *arguments = command
    found = shutil.which(str(Path.home() / program) if Path(program).parent.parts else program)
    if not found:
        raise MikiriError(f"A reset step runs {program!r}, and there is no such program here.")
    if found.lower().endswith(_NEEDS_A_SHELL):
        raise MikiriError(f'{program!r} needs a shell, so write ["cmd", "/c", {program!r}].')
    return [str(Path(found).absolute()), *arguments]


def is_approved(command: Sequence[str]) -> bool:
    return _approval(command).exists()


def approve(command: Sequence[str]) -> None:
    (path := _approval(command)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.write_text(json.dumps(resolved(command)), "utf-8")


def check_approved(commands: Iterable[Sequence[str]]) -> None:
    for command in commands:
        if not is_approved(command):
            raise MikiriError(
                f"The profile would run {resolved(command)!r}, which you have not approved on this"
                " machine. Read it, and run `mikiri approve PROFILE`."
            )


def launch(command: Sequence[str]) -> subprocess.Popen[bytes]:
    """In the user's home folder, so that it means the same wherever mikiri was started."""
    check_approved([command])
    # mikiri's variables hold passwords.
    variables = {name: text for name, text in os.environ.items() if not name.startswith("MIKIRI_")}
    with output_path().open("wb") as output:
        return subprocess.Popen(
            resolved(command),
            cwd=Path.home(),
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            **DETACHED,
        )


def output_path() -> Path:
    return mikiri_home() / "command.log"


def _approval(command: Sequence[str]) -> Path:
    digest = hashlib.sha256(json.dumps(resolved(command)).encode()).hexdigest()
    return mikiri_home() / "approved" / f"{digest}.json"
