"""Drives another Python, which may be Windows', one expression at a time."""

import json
import os
import signal
import subprocess
import uuid
from contextlib import suppress

from tests.waiting import wait_until

TITLE = "Große Übung 隻狼"


class Remote:
    def __init__(self, command, env):
        self.id = uuid.uuid4().hex
        env = env | {"REMOTE_ID": self.id}
        self.process = subprocess.Popen(
            command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )

    def __call__(self, expression):
        self.send(expression)
        return self.reply()

    def send(self, expression):
        self.process.stdin.write(json.dumps(expression).encode() + b"\n")
        self.process.stdin.flush()

    def reply(self):
        line = self.process.stdout.readline()
        assert line, "the remote Python has ended"
        return json.loads(line)

    def wake(self):
        """Ends a call that waits for one byte."""
        self.process.stdin.write(b" ")
        self.process.stdin.flush()
        self.reply()

    def signal_group(self, number):
        os.killpg(self.process.pid, number)

    def kill(self):
        if self.process.poll() is None:
            self.signal_group(signal.SIGKILL)
        self.process.wait()
        self.process.stdout.close()
        with suppress(BrokenPipeError):
            self.process.stdin.close()


def answer(line, names):
    """The remote's side."""
    print(json.dumps(eval(json.loads(line), names), default=repr), flush=True)


def wait_for(remote, expression, expected):
    with suppress(AssertionError):
        wait_until(lambda: remote(expression) == expected, limit_s=20)
        return
    found = remote(expression)
    assert found == expected, f"{expression} stayed at {found}, not {expected}"


def xdotool(*arguments):
    """The user's own hands."""
    return subprocess.check_output(["xdotool", *map(str, arguments)], text=True).strip()
