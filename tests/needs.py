"""Skipping for what a machine lacks."""

import os
import shutil

import pytest


def need_programs(*programs):
    """Skips the test without these programs. CI installs them, so there it fails instead."""
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {', '.join(missing)}")
