"""Skipping for what a machine lacks."""

import os
import shutil

import pytest


def unavailable(reason):
    """Skips the test. CI installs all that tests need, so there it fails instead."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_programs(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        unavailable(f"needs {', '.join(missing)}")
