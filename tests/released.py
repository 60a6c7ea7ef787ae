"""The source of a release, from git, so that tests can run it beside today's."""

import os
import subprocess

import pytest

from tests.command import ROOT

COMMITS = {"0.1.0": "5f1a0dc"}
PACKAGES = ".", "cluster", "actors", "learner", "replay_service", "core"


def check_out(version, folder):
    """Returns an environment in which Python imports that release."""
    archive = subprocess.run(["git", "archive", COMMITS[version]], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the project's git history")
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    # 0.1.0's writer of config.toml is no longer installed. tomlkit has the same call.
    for name in ("pyproject.toml", "cluster/mikiri_cluster/folder.py"):
        text = (folder / name).read_text("utf-8").replace('"tomli-w>=1.2",', "")
        (folder / name).write_text(text.replace("tomli_w", "tomlkit"), "utf-8")
    return os.environ | {"PYTHONPATH": os.pathsep.join(str(folder / each) for each in PACKAGES)}
