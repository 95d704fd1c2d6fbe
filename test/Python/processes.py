"""Runs Python programs in processes of their own."""

import os
import re
import subprocess
import sys
import textwrap
import venv
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KJIT_BIN_DIR", ROOT / "build/bin")).parent
STAND_IN = BUILD / "test/Helpers/stand-in"

needs_gpu = pytest.mark.skipif(os.environ.get("KJIT_DEVICE") != "cuda", reason="needs a GPU")


def run(*command, status=0, env=None, **options):
    """Runs a command on the tests' device. In `env`, None unsets a variable."""
    variables = {"KJIT_DEVICE": "cpu", **os.environ, "KJIT_REDIRECT": None, **(env or {})}
    done = subprocess.run(
        list(map(str, command)),
        env={name: str(value) for name, value in variables.items() if value is not None},
        capture_output=True,
        text=True,
        timeout=600,
        **options,
    )
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def redirected(*arguments, python=sys.executable, **options):
    return run(python, "-m", "kjit", *arguments, **options)


def build_setting(name):
    cache = BUILD / "CMakeCache.txt"
    if not cache.exists():
        pytest.skip("needs a build folder")
    return re.search(rf"^{name}:\w+=(.*)", cache.read_text(), re.MULTILINE)[1]


def cuda_headers():
    return build_setting("KJIT_CUDA_INCLUDE_DIR")


def write(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source))
    return path


def environment_with_numpy(folder):
    """Makes a venv that has NumPy alone. Returns its Python and its site-packages."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/python3*/site-packages")
    for package in Path(np.__file__).parents[1].glob("numpy*"):
        (site / package.name).symlink_to(package)
    return folder / "bin/python", site
