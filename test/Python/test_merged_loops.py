"""Merged threads run a long loop in step, and share its loads."""

import numpy as np
import pytest
from tuning import run_both

from kjit import cuda, float32

pytestmark = pytest.mark.usefixtures("gpu_choices")


def numbers(*shape):
    return np.random.default_rng(sum(shape)).random(shape, np.float32)


def with_tests(image, weights, out):
    x, y = cuda.grid(2)
    rows, columns = image.shape
    if y >= rows or x >= columns:
        return
    total = 0
    for a in range(weights.shape[0]):
        for b in range(weights.shape[1]):
            r, c = y + a - weights.shape[0] // 2, x - b + weights.shape[1] // 2
            if 0 <= r < rows and 0 <= c < columns:
                total += weights[a, b] * image[r, c]
    out[y, x] = total


def skipped(image, weights, out):
    y, x = cuda.grid(2)
    rows, columns = image.shape
    if y < rows and x < columns:
        for r in range(weights.shape[0]):
            if y + r - 2 < 0 or y + r - 2 >= rows:
                continue
            for c in range(weights.shape[1]):
                if x + c < columns:
                    out[y, x] += weights[r, c] * image[y + r - 2, x + c]


@pytest.mark.parametrize("window", [(7, 7), (9, 13), (2, 67), (70, 2), (0, 70)])
def test_a_window_that_tests_its_edges(window):
    image, launch = numbers(90, 141), ((5, 12), (32, 8))
    assert "merge-threads" in run_both(with_tests, launch, image, numbers(*window), out=0 * image)


def test_a_window_that_skips_rows_and_sums_in_place():
    image = numbers(90, 141)
    run_both(skipped, ((6, 9), (16, 16)), image, numbers(9, 9), out=numbers(90, 141))


@pytest.mark.parametrize("taps", [0, 65, 66, 67, 68])
def test_a_filter_with_any_number_of_taps(taps):
    def smooth(x, weights, out):
        i = cuda.grid(1)
        if i < out.size:
            total = float32(0)
            for k in range(weights.size):
                total += x[i + k] * weights[k]
            out[i] = total

    x, out = numbers(1100), numbers(1001)
    assert "merge-threads" in run_both(smooth, (9, 128), x, numbers(taps), out=out)


def own_count(x, weights, out):
    i = cuda.grid(1)
    for k in range(i % 70):
        out[i] += x[i + k] * weights[k]


def until_found(x, weights, out):
    i = cuda.grid(1)
    for k in range(weights.size):
        if x[i + k] > weights[k] + 0.9:
            out[i] = k
            break


def guarded_by_a_result(x, weights, out):
    i = cuda.grid(1)
    total, ran = float32(0), 0
    for k in range(weights.size):
        total += x[i + k] * weights[k]
        ran = 3
    if i > ran:
        out[i] = total


def bent_guard(x, weights, out):
    """It holds in the first round and in the last, but not between."""
    i = cuda.grid(1)
    total = float32(0)
    for k in range(weights.size):
        if (k - 30) * (k - 30) > i:
            total += x[i + k] * weights[k]
    out[i] = total


def nothing_shared(x, weights, out):
    i = cuda.grid(1)
    total = float32(0)
    for k in range(weights.size):
        total += x[i + 512 * k]
    out[i] = total


@pytest.mark.parametrize(
    "function", [own_count, until_found, guarded_by_a_result, bent_guard, nothing_shared]
)
def test_where_threads_stay_apart(function):
    applied = run_both(function, (4, 128), numbers(512 * 70), numbers(70), out=numbers(512))
    assert "merge-threads" not in applied
