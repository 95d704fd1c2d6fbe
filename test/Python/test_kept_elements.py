"""An element that a loop reads back stays in a register, where nothing else may write it."""

import numpy as np
import pytest
from tuning import transformations

from kjit import cuda

pytestmark = pytest.mark.usefixtures("gpu_choices")


def total(i, a, out, n):
    for k in range(n):
        out[i, 0] += a[i, k]


def twice(i, a, out, n):
    for k in range(n):
        out[i, 0] += a[i, k]
        out[i, 0] ^= out[i, 0] >> 1


def running(i, a, out, n):
    for k in range(1, n):
        out[i, k] = out[i, k - 1] + out[i, k] + a[i, k]


def backwards(i, a, out, n):
    for k in range(a.shape[1] - 3, -1, -2):
        out[i, k] = out[i, k + 2] + a[i, k]


def two_back(i, a, out, n):
    for k in range(2, n):
        out[i, k] = out[i, k - 2] + a[i, k]


def sometimes(i, a, out, n):
    for k in range(1, n):
        before = out[i, k - 1]
        if a[i, k] > 50:
            out[i, k] = before + 1


def into_its_row(i, a, out, n):
    for k in range(n):
        out[i, 3] += out[i, k] + a[i, k]


def overwritten(i, a, out, n):
    for k in range(1, n):
        out[i, k] = out[i, k - 1] + a[i, k]
        out[i, a[i, k] % n] = 7


def leaving(i, a, out, n):
    for k in range(n):
        out[i, 0] += a[i, k]
        if a[i, k] > 90:
            break


def compile_for_rows(function):
    body = cuda.jit(function, device=True)

    @cuda.jit
    def kernel(a, out, n):
        body(cuda.grid(1), a, out, n)

    return kernel


@pytest.mark.parametrize(
    ("function", "is_kept"),
    [
        (total, True),
        (twice, True),
        (running, True),
        (backwards, True),
        (two_back, False),
        (sometimes, False),
        (into_its_row, False),
        (overwritten, False),
        (leaving, False),
    ],
)
def test_results_are_those_of_python(function, is_kept):
    kernel = compile_for_rows(function)
    a, out = np.random.default_rng(2).integers(0, 100, (2, 3, 70))
    for n in (70, 0):
        expected = out.copy()
        for i in range(3):
            function(i, a, expected, n)
        kernel[1, 3](a, out, n)
        np.testing.assert_array_equal(out, expected)
    assert ("keep-elements" in transformations(kernel)) == is_kept


def test_an_element_that_another_argument_holds():
    kernel = compile_for_rows(total)
    host = np.arange(70).reshape(1, 70)
    a = cuda.to_device(host)
    kernel[1, 1](a, a[:, 5:], 70)
    total(0, host, host[:, 5:], 70)
    np.testing.assert_array_equal(a.copy_to_host(), host)
    assert "keep-elements" not in transformations(kernel)


def test_a_recursive_function_that_the_launch_never_calls():
    @cuda.jit(device=True)
    def grow(row, depth):
        if depth > 0:
            grow(row, depth - 1)
        for k in range(len(row)):
            row[k] += depth

    @cuda.jit
    def kernel(a):
        for k in range(a.shape[1]):
            a[0, k] += 1
        if a.shape[1] > 3:
            grow(a[0], 2)

    for width, expected in ((3, 1), (4, 4)):
        a = np.zeros((1, width), np.int64)
        kernel[1, 1](a)
        assert (a == expected).all()
