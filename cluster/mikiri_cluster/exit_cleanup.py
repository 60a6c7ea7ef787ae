"""Cleaning up after a process that is killed."""

import subprocess


class ExitCleanup:
    """Runs a command if we die, even by kill -9: a pipe to a waiting shell then closes."""

    def __init__(self, *command: object) -> None:
        self._shell = subprocess.Popen(
            ["sh", "-c", 'read _; "$@"', "exit-cleanup", *map(str, command)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def close(self) -> None:
        self._shell.kill()
        self._shell.communicate()
