"""A launch that cannot be made says the limit and the value, in Python and from the command."""

import re

import numpy as np
import pytest

from kjit import cuda
from processes import BUILD, run, write

SOURCE = """
from numba import cuda

@cuda.jit("void(float32[::1])")
def fill(out):
    out[0] = 1
"""
CASES = pytest.mark.parametrize(
    ("grid", "block", "shared", "dtype", "message"),
    [
        ((1,), (2048,), 0, "float32", "block's x size is 2048, but it must be from 1 to 1024"),
        ((1,), (64, 32), 0, "float32", "has 2048 threads, but the limit is 1024"),
        ((1, 70000), (1,), 0, "float32", "grid's y size is 70000, but it must be from 1 to 65535"),
        ((0,), (1,), 0, "float32", "grid's x size is 0, but it must be from 1 to 2147483647"),
        ((1,), (1,), 1 << 20, "float32", r"1048576 dynamic bytes .* but the limit is \d+"),
        ((1,), (1,), 0, "float64", r"is float64\[::1\], which does not fit float32\[::1\]"),
    ],
)


@CASES
def test_in_python(grid, block, shared, dtype, message):
    fill = cuda.jit_source(SOURCE.replace("numba", "kjit"))
    with pytest.raises(Exception, match=message):
        fill[grid, block, 0, shared](np.zeros(1, dtype))


@CASES
def test_from_the_command(tmp_path, grid, block, shared, dtype, message):
    path = write(tmp_path / "fill.py", SOURCE)
    grid, block = (",".join(map(str, size)) for size in (grid, block))
    options = ["--kernel", "fill", "--grid", grid, "--block", block, "--shared", shared]
    out = tmp_path / "out.npy"
    done = run(BUILD / "bin/kjit", "run", path, *options, f"out:{out}:{dtype}[1]", status=1)
    assert re.search(message, done.stderr)
    assert not out.exists()
