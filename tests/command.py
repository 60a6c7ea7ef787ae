"""The `mikiri` command, run as a user runs it."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import tomlkit

from mikiri_core.config.schema import merged
from tests.makers import SMALL, toy_id
from tests.waiting import wait_until

ROOT = Path(__file__).parents[1]
PROGRAM = Path(sys.executable).with_name("mikiri")


def environment():
    return os.environ | {"PYTHONPATH": str(ROOT)}


def start(*arguments, before=(), **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [*before, PROGRAM, *map(str, arguments)]
    return psutil.Popen(command, env=environment(), start_new_session=True, **pipes | options)


def mikiri(*arguments, **options):
    """What the command printed. It must succeed."""
    process = start(*arguments, **options)
    out, errors = process.communicate()
    assert process.returncode == 0, errors
    return out


def refusal(*arguments, **options):
    """The one line with which the command failed."""
    process = start(*arguments, **options)
    _, errors = process.communicate()
    assert process.returncode == 1 and len(errors.splitlines()) == 1, errors
    return errors.strip()


def toy_file(folder, toy="Cue", **tables):
    path = folder / "toy.toml"
    path.write_text(tomlkit.dumps(merged(SMALL, {"env": {"id": toy_id(toy)}}, tables)))
    return path


def saved_status(run):
    path = run / "progress.json"
    return json.loads(path.read_text())["status"] if path.exists() else {}


def episodes(run):
    with (run / "episodes.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_for_more(run, field, by=1):
    before = saved_status(run).get(field, 0)
    wait_until(lambda: saved_status(run).get(field, 0) >= before + by)
