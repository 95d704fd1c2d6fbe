"""A loop that the optimiser makes a counted one gives what Python gives, however it is left."""

import numpy as np
import pytest

from kjit import cuda

pytestmark = pytest.mark.usefixtures("gpu_choices")


def two_breaks_that_join(x, n, out):
    total, last = 0, -1
    for i in range(n):
        last = x[i]
        if last > 95:
            break
        total += last
        if total > 400:
            break
    out[0], out[1] = total, last


def leaves_both_loops(x, n, out):
    total = 0
    for i in range(n):
        for j in range(i, n):
            total += x[j]
            if x[i] + x[j] == 150:
                out[0], out[1], out[2] = i, j, total
                return
    out[2] = -total


def breaks_from_an_else(x, n, out):
    i = j = 0
    for i in range(1, n):
        for j in range(i):
            if x[j] > x[i]:
                break
        else:
            break
    out[0], out[1] = i, j


def reads_its_counter_afterwards(x, n, out):
    i = 0
    while i <= n and x[i] != 82:
        i += 3
    k = n
    while k >= i - 7:
        k -= 2
    out[0], out[1] = i, k


def takes_its_step_from_an_inner_loop(x, n, out):
    i = 0
    while i < n:
        for j in range(n):
            step = n % 4 + 1
            if x[j] > 10:
                break
        else:
            return
        out[0] += i
        i += step


def is_bounded_by_an_earlier_loop(x, n, out):
    i = 0
    while i < n:
        if x[i] < 10:
            break
        i += 1
    while i > 0:
        out[0] += x[i]
        i -= 1
    for k in range(n - 1, 5, (n % 3 - 1) * 4 + 1):
        out[1] += k


def ends_near_the_end_of_its_type(x, n, out):
    for i in range(2**63 - 1 - n, 2**63 - 1, 7):
        out[0] += i % 5
    for i in range(-(2**63) + n, -(2**63), -7):
        out[1] += i % 5


def carries_views(x, n, out):
    one, other = x[:50], x[50:]
    for i in range(n):
        if one[i] % 9 == 0:
            break
        one, other = other, one
    out[0] = one[0] - other[1]


@pytest.mark.parametrize("kind", [np.int32, np.int64])
@pytest.mark.parametrize(
    "function",
    [
        two_breaks_that_join,
        leaves_both_loops,
        breaks_from_an_else,
        reads_its_counter_afterwards,
        takes_its_step_from_an_inner_loop,
        is_bounded_by_an_earlier_loop,
        ends_near_the_end_of_its_type,
        carries_views,
    ],
)
def test_a_loop_gives_what_python_gives(function, kind):
    kernel = cuda.jit(function)
    for seed, n in enumerate([0, 1, 2, 5, 9, 14, 30, 31, 47]):
        x = np.random.default_rng(seed).integers(0, 100, 100)
        out, expected = np.zeros((2, 3), np.int64)
        function(x, n, expected)
        kernel[1, 1](x, kind(n), out)
        assert out.tolist() == expected.tolist(), n
