"""A display of the tests' own, a Windows Python on it, and programs to play with."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from mikiri_actors.screen.env import open_screen_env
from tests.actors.screen.easel import easel_profile, paint
from tests.actors.screen.player import Player
from tests.actors.screen.remote import Remote
from tests.needs import need_programs
from tests.waiting import wait_until

ROOT = Path(__file__).parents[3]
SOURCES = [ROOT / name for name in (".", "cluster", "actors", "learner", "replay_service", "core")]


@pytest.fixture(scope="session")
def x_server():
    """The name of a private 1400x900 display with a window manager. Most tests want `display`."""
    need_programs("Xvfb", "openbox", "xdotool")
    options = ["-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(["Xvfb", "-displayfd", "1", *options], **pipes) as server:
        try:
            name = f":{int(server.stdout.readline())}"
            command = ["openbox", "--sm-disable", "--startup", "echo started"]
            with subprocess.Popen(command, env=os.environ | {"DISPLAY": name}, **pipes) as manager:
                try:
                    assert "started\n" in manager.stdout
                    yield name
                finally:
                    manager.kill()
        finally:
            server.terminate()


@pytest.fixture
def display(x_server, monkeypatch):
    """Points this test, and all that it starts, at the private display."""
    monkeypatch.setenv("DISPLAY", x_server)
    monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
    return x_server


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Keeps a command's spools, screenshots and default folders out of the user's own."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("MIKIRI_INVITE", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home" / ".mikiri"


@pytest.fixture(scope="session")
def windows_python(x_server, tmp_path_factory):
    """The path of a program that is Windows' Python, on the private display, with our sources."""
    need_programs("wine", "wineserver")
    home = ROOT / ".venv" / "windows"
    if not (home / "built").exists():
        need_programs("micromamba", "ld")
    build = [ROOT / "scripts" / "windows-python", home]
    subprocess.run(build, env=os.environ | {"PYTHON": sys.executable}, check=True)

    # A prefix serves one display. This shallow copy lets two test runs share the build.
    prefix = tmp_path_factory.mktemp("wine")
    for part in (home / "prefix").iterdir():
        if part.is_dir():
            (prefix / part.name).symlink_to(part)
        else:
            shutil.copy(part, prefix)
    launcher = prefix / "python"
    launcher.write_text(
        "#!/bin/sh\n"
        "unset SDL_VIDEODRIVER\n"
        f"export DISPLAY={x_server} WINDOWS_PYTHON_PREFIX='{prefix}' PYTHONUTF8=1\n"
        f"export PYTHONPATH='{';'.join(f'Z:{source}' for source in SOURCES)}'\n"
        f"exec '{home / 'python'}' \"$@\"\n"
    )
    launcher.chmod(0o755)
    yield launcher
    subprocess.run(["wineserver", "--kill"], env=os.environ | {"WINEPREFIX": str(prefix)})


@pytest.fixture(scope="module", params=["x11", "windows"])
def start_remote(request, x_server):
    """Starts a script of this folder, with the Python of each desktop in turn."""
    on_windows = request.param == "windows"
    python = request.getfixturevalue("windows_python") if on_windows else sys.executable
    env = os.environ | {"DISPLAY": x_server, "SDL_VIDEODRIVER": "x11"}
    remotes = []

    def start(script):
        remotes.append(Remote([python, Path(__file__).with_name(script)], env))
        return remotes[-1]

    start.on_windows = on_windows
    yield start
    for remote in remotes:
        remote.kill()


@pytest.fixture(scope="module")
def _stage_process(start_remote):
    return start_remote("stage.py")


@pytest.fixture
def stage(_stage_process, display):
    """A running `stage.py`, whose game window is new and has focus."""
    _stage_process("open_game()")
    wait_until(lambda: _stage_process("game.focused"))

    def gets_the_keys():
        # Wine may believe in a focus that X has given elsewhere, or not yet.
        asking = "xdotool", "getwindowfocus", "getwindowgeometry"
        if b"320x200" in subprocess.run(asking, capture_output=True).stdout:
            return _stage_process("game.focused")
        subprocess.run(
            ["xdotool", "search", "--name", "Übung", "windowactivate"], capture_output=True
        )
        return False

    wait_until(gets_the_keys)
    yield _stage_process
    _stage_process("close_all()")


@pytest.fixture
def start(stage):
    with ExitStack() as games:

        def start(dry_run=False, **changes):
            profile = easel_profile(**changes)
            spec = profile.spec(36, False, 1)
            return Player(games.enter_context(open_screen_env(profile, spec, dry_run)))

        paint(stage)
        yield start
