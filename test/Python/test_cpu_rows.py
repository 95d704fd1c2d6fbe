"""The CPU device runs the threads along x as one loop, cut to those that pass the guard."""

import os

import numpy as np
import pytest
from tuning import transformations

from kjit import cuda

GRID, BLOCK = (5, 2), (8, 2)
GUARDS = [
    "x < n",
    "x <= n",
    "n > x + 3",
    "n <= x - 2",
    "x > n",
    "x == n",
    "0 < x < n - 1",
    "(x >= 4) & (x < n)",
    "y * 10 + x < n",
    "y < 3 and x < n",
    "not (x < 2 or x >= n)",
]

pytestmark = pytest.mark.skipif(os.environ["KJIT_DEVICE"] != "cpu", reason="about the CPU device")


@pytest.mark.parametrize("guard", GUARDS)
def test_the_threads_that_pass_a_guard_run_once(guard):
    source = f"""
def kernel(out, n):
    x, y = cuda.grid(2)
    if {guard}:
        out[y, x] += 1
"""
    kernel = cuda.jit_source(source, "kernel")
    limits = [np.int32(n) for n in (-5, 0, 1, 17, 39, 40)] + [-(1 << 62), 23, 1 << 62]
    for n in limits:
        out = np.zeros((4, 40), np.int32)
        kernel[GRID, BLOCK](out, n)
        passes = [[eval(guard, {"x": x, "y": y, "n": int(n)}) for x in range(40)] for y in range(4)]
        assert out.tolist() == passes, n
    assert "split-interior" in transformations(kernel)


@pytest.mark.parametrize("value", ["cuda.threadIdx.x", "cuda.blockIdx.x", "x"])
@pytest.mark.parametrize("store", ["out[x] += {}", "cuda.atomic.add(out, x, {})"])
def test_a_thread_keeps_its_place_in_its_block(value, store):
    source = f"""
def kernel(out):
    x = cuda.grid(1)
    if x < out.size:
        {store.format(value)}
"""
    out, x = np.zeros(1000, np.int32), np.arange(1000)
    cuda.jit_source(source, "kernel")[130, 8](out)
    wanted = {"cuda.threadIdx.x": x % 8, "cuda.blockIdx.x": x // 8, "x": x}[value]
    assert out.tolist() == wanted.tolist()
