"""The built wheel, installed under Wine in a path with spaces and Chinese letters."""

import json
import os
import shutil
import subprocess
import sys

import psutil
import pytest

from tests.actors.screen.conftest import windows_python, x_server  # noqa: F401
from tests.cluster.ledger import assert_counted_once
from tests.command import ROOT, episodes, saved_status, toy_file, wait_for_more
from tests.waiting import has_ended, wait_until

pytestmark = [pytest.mark.long, pytest.mark.timeout(1200)]

# Wine starts a program only through its own Python's launcher.
_CALL = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"


@pytest.fixture(scope="module")
def installed(windows_python, x_server, tmp_path_factory):  # noqa: F811
    """A folder, and a function that starts its `mikiri.exe` there."""
    folder = tmp_path_factory.mktemp("wheel") / "我的 游戏"
    env = os.environ | {
        "DISPLAY": x_server,
        "WINDOWS_PYTHON_PREFIX": str(windows_python.parent),
        "PYTHONPATH": f"Z:{folder}",
        "LC_ALL": "C.UTF-8",
    }

    def start(program, *arguments, **options):
        command = [ROOT / ".venv/windows/python", "-c", _CALL, program, *map(str, arguments)]
        return subprocess.Popen(command, env=env, cwd=folder, **options)

    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    (wheel,) = folder.iterdir()
    assert not start("python", "-m", "venv", "--system-site-packages", "venv").wait()
    pip = r"venv\Scripts\python.exe", "-m", "pip"
    assert not start(*pip, "install", "--no-index", "--no-deps", wheel.name).wait()
    shutil.copy(ROOT / "tests/cluster/witness.py", folder)
    (folder / "tests").mkdir()
    shutil.copy(ROOT / "tests/toys.py", folder / "tests")
    return folder, lambda *words, **options: start(r"venv\Scripts\mikiri.exe", *words, **options)


def pythons(folder, word):
    """Wine's processes are not children of those that started them."""
    return [
        process
        for process in psutil.process_iter(["cmdline", "cwd"])
        if process.info["cwd"] == str(folder)
        and "cpython" in (process.info["cmdline"] or [""])[0]
        and word in process.info["cmdline"]
        and _CALL not in process.info["cmdline"]
    ]


def test_breakout_trains_and_is_scored(installed):
    folder, start = installed
    assert not start("train", "breakout", "--steps", 100_000).wait()
    status = saved_status(folder / "runs/breakout")
    assert status["state"] == "finished" and status["games"] == len(
        episodes(folder / "runs/breakout")
    )
    scoring = start("eval", "runs/breakout", "--episodes", 10, "--json", stdout=subprocess.PIPE)
    assert json.loads(scoring.communicate()[0])["mean"] > 2.5  # Random play scores under 2.


def test_each_process_can_be_killed_and_no_game_is_lost_or_counted_twice(installed):
    folder, start = installed
    run, worker = folder / "隻狼 run", "mikiri_cluster.workers.local"
    env = {"id": "gym:witness:Witness-v0", "count": 2, "options": {"log": "ended"}}
    command = "train", toy_file(folder, env=env).name, "--run", run.name
    first = start(*command)
    wait_until(lambda: saved_status(run).get("games", 0) > 20, 300)
    workers = pythons(folder, worker)
    assert len(workers) == 2
    for restarts, each in enumerate(workers, 1):
        each.kill()
        wait_until(lambda: saved_status(run)["restarts"] == restarts)  # noqa: B023
        wait_for_more(run, "games", 20)
        wait_for_more(run, "updates")

    workers, (supervisor,) = pythons(folder, worker), pythons(folder, "train")
    supervisor.kill()
    wait_until(lambda: all(map(has_ended, workers)))
    first.wait()
    assert not start(*command, "--steps", saved_status(run)["env_steps"] + 5000).wait()

    assert_counted_once(run, folder / "ended")
