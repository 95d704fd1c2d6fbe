"""STUMPY's own tests of its GPU matrix profile, unchanged. tools/dev fetches their source."""

import re

import pytest

from processes import BUILD, redirected


@pytest.mark.slow
def test_all_of_test_gpu_stump_pass():
    options = ["-q", "-p", "no:cacheprovider", "tests/test_gpu_stump.py"]
    done = redirected("-m", "pytest", *options, cwd=BUILD / "stumpy", env={"PYTEST_ADDOPTS": None})
    summary = done.stdout.splitlines()[-1]
    assert re.match(r"39 passed(, \d+ warnings?)? in ", summary), done.stdout
