"""A Windows host fights the duel for the Compose cluster, over a link that is cut once."""

import socket
import subprocess
import threading
import time
from contextlib import closing, suppress

import pytest

from tests.actors.screen.conftest import display, windows_python, x_server  # noqa: F401
from tests.actors.screen.test_whole_path import host_of, truth_of
from tests.command import episodes
from tests.waiting import wait_until

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]

CUT_S = 45


class Cable:
    """Carries connections to a port. While it is out, it says nothing, as a real one would."""

    def __init__(self, port):
        self.is_in = True
        self._port, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.address = "{}:{}".format(*self._listener.getsockname())
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = (
                    self._listener.accept()[0],
                    socket.create_connection(("127.0.0.1", self._port)),
                )
                for way in (ends, ends[::-1]):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, sink):
        is_whole = True
        with suppress(OSError), sink:
            while data := source.recv(1 << 16):
                if is_whole := is_whole and self.is_in:
                    sink.sendall(data)


@pytest.mark.usefixtures("display")
def test_no_fight_is_lost_or_counted_twice(stack, windows_python, tmp_path):  # noqa: F811
    def results():
        return [each["result"] for each in truth_of(truth) if each["event"] == "fight_end"]

    truth = tmp_path / "truth"
    stack.choose("duel", "--set learner.samples_per_step=16")
    stack.shell("docker compose up -d")
    wait_until(lambda: stack.status().get("hardware"), 300)
    with closing(Cable(int(stack.env["MIKIRI_PORT"]))) as cable:
        inviting = f"docker compose exec head mikiri invite pc --address {cable.address}"
        invite = stack.shell(f"{inviting} 2>/dev/null").strip()
        arena = "arena", "--mode", "duel", "--size", "640x360", "--truth", f"Z:{truth}"
        programs = [
            subprocess.Popen([windows_python, "-m", "mikiri", *words])
            for words in (arena, ("host", "duel", "--join", invite))
        ]
        try:
            wait_until(lambda: stack.status()["updates"] and stack.status()["games"], 600)
            cable.is_in, weights = False, host_of(stack.run)["weights"]
            time.sleep(5)
            steps, fought = stack.status()["env_steps"], len(results())
            time.sleep(CUT_S)
            wait_until(lambda: len(results()) > fought)
            assert stack.status()["env_steps"] == steps

            cable.is_in, fought = True, len(results()) + 1
            wait_until(lambda: stack.status()["games"] >= fought, 300)
            wait_until(lambda: host_of(stack.run).get("weights", 0) > weights)
        finally:
            for program in programs:
                program.kill()
    counted = [row["end"] for row in episodes(stack.run)]
    assert counted == results()[: len(counted)] and len(results()) - len(counted) <= 1
    assert not stack.status()["bad_chunks"] and not stack.status()["restarts"]
