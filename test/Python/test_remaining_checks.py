"""An index check that is left stops no transformation, and still names a stray index."""

import inspect

import numpy as np
import pytest
from tuning import told_by, transformations

from kjit import cuda, float32

pytestmark = pytest.mark.usefixtures("gpu_choices")

SIZE = 1000
ONE_EACH = (8, 128)


def gather(idx, x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[idx[i]]  # stray


def gather_twice(idx, x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[idx[idx[i]]]  # stray


def gather_after_a_store(idx, x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = idx[i]
        out[i] = x[int(out[i])]  # stray


def count_if_large(idx, x, out):
    i = cuda.grid(1)
    if i < out.size and x[i] > -1:
        cuda.atomic.add(out, i, x[idx[i]])  # stray


def gather_in_strides(idx, x, out):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] += x[idx[i]]  # stray


def gather_crosswise(idx, x, out):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        out[i, j] = x[idx[i, j]]  # stray


def sum_of_neighbours(idx, x, out):
    i = cuda.grid(1)
    if i < out.size:
        total = float32(0)
        for k in range(idx.shape[1]):
            total += x[idx[i, k]]  # stray
        out[i] = total
    cuda.syncwarp()


def sum_in_place(idx, x, out):
    i = cuda.grid(1)
    if i < out.size:
        for k in range(idx.shape[1]):
            out[i] += x[idx[i, k]]  # stray


def sum_of_a_run(idx, x, out):
    i = cuda.grid(1)
    if i < out.size:
        total = float32(0)
        for j in range(idx[i], idx[i] + i % 7 + 1):
            total += x[j]  # stray
        out[i] = total


def sum_backwards(idx, x, out):
    i = cuda.grid(1)
    if i < out.size:
        total = float32(0)
        start = idx[i]
        for k in range(i % 7, -1, -1):
            total += x[start + 2 * k - 2 * (i % 7)]  # stray
        out[i] = total


def product_of_chosen_rows(idx, x, out):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        total = float32(0)
        for k in range(x.shape[1]):
            total += x[idx[i], k] * x[k, j]  # stray
        out[i, j] = total


def product_in_place(idx, x, out):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        for k in range(x.shape[1]):
            out[i, j] += x[idx[i], k] * x[k, j]  # stray


def gather_after_a_sum(idx, x, out):
    i = cuda.grid(1)
    if i < out.size:
        for k in range(x.size):
            out[i] += 1
            out[i] += x[idx[i]] * k  # stray


def gather_in_a_late_round(idx, x, out):
    i = cuda.grid(1)
    if i < out.size:
        for k in range(x.size):
            out[i] += x[idx[i]] if k > 2 else x[k] + 1  # stray


def launch(kernel, shape, idx, x, out):
    """Gives what it has written, and its error."""
    out = cuda.to_device(out)
    try:
        kernel[shape](cuda.to_device(idx), cuda.to_device(x), out)
        cuda.synchronize()
    except IndexError as error:
        return out.copy_to_host(), told_by(error)
    return out.copy_to_host(), None


def stray_line(function):
    lines, first = inspect.getsourcelines(function)
    return first + next(n for n, line in enumerate(lines) if "# stray" in line)


@pytest.mark.parametrize(
    "function, shape, indices, table, results, expected",
    [
        (gather, ONE_EACH, (SIZE,), (2000,), (SIZE,), "merge-threads"),
        (gather_twice, ONE_EACH, (SIZE,), (2000,), (SIZE,), "merge-threads"),
        (gather_after_a_store, ONE_EACH, (SIZE,), (2000,), (SIZE,), "merge-threads"),
        (count_if_large, ONE_EACH, (SIZE,), (2000,), (SIZE,), "merge-threads"),
        (gather_in_strides, (1, 32), (SIZE,), (2000,), (SIZE,), "batch-loads"),
        (gather_crosswise, ((9, 9), (16, 16)), (140, 140), (2000,), (140, 140), "merge-threads"),
        (sum_of_neighbours, ONE_EACH, (SIZE, 5), (2000,), (SIZE,), "short-loops"),
        (sum_of_neighbours, ONE_EACH, (SIZE, 67), (2000,), (SIZE,), "batch-loads"),
        (sum_in_place, ONE_EACH, (SIZE, 67), (2000,), (SIZE,), "keep-elements"),
        (sum_of_a_run, ONE_EACH, (SIZE,), (2000,), (SIZE,), "split-interior"),
        (sum_backwards, ONE_EACH, (SIZE,), (2000,), (SIZE,), "split-interior"),
        (product_of_chosen_rows, ((5, 5), (16, 16)), (70,), (70, 70), (70, 70), "tile-results"),
        (product_in_place, ((5, 5), (16, 16)), (70,), (70, 70), (70, 70), "tile-results"),
        (gather_after_a_sum, ONE_EACH, (SIZE,), (70,), (SIZE,), "keep-elements"),
        (gather_in_a_late_round, ONE_EACH, (SIZE,), (70,), (SIZE,), "keep-elements"),
    ],
    ids=lambda value: getattr(value, "__name__", value if isinstance(value, str) else ""),
)
def test_a_kernel_does_what_it_does_as_written(function, shape, indices, table, results, expected):
    rng = np.random.default_rng(0)
    x, out = rng.integers(0, 9, table).astype(np.float32), np.ones(results, np.float32)
    # Negative ones count from the end, and none leads to the place that will stray.
    idx = rng.integers(-20, 30, indices, np.int32)
    kernel, plain = cuda.jit(function), cuda.jit(function, opt=False)
    place = idx.size // 2 + 2

    for index in (7, 100_000, -100_000):
        idx.flat[place] = index
        written, error = launch(kernel, shape, idx, x, out)
        wanted, wanted_error = launch(plain, shape, idx, x, out)
        np.testing.assert_array_equal(written, wanted)
        if index == 7:
            assert error is None
            continue
        assert f"index {index} is out of bounds" in error
        assert f":{stray_line(function)}" in error
        # A whole row of the product's threads fails, and any may report.
        assert error == wanted_error or expected == "tile-results"
    assert expected in transformations(kernel)


def test_the_first_stray_index_of_a_thread_is_named():
    @cuda.jit
    def corners(idx, x, out):
        out[0] = x[idx[idx[0]]] + x[idx[1]] + x[idx[2]]
        cuda.syncwarp()

    idx, x = np.array([3, 50, 60, 70], np.int32), np.zeros(9)
    assert "index 70 is out of bounds" in launch(corners, (1, 1), idx, x, x)[1]


def test_an_index_past_its_guard_is_no_error():
    @cuda.jit
    def until_zero(idx, x, out):
        for j in range(idx[0], idx[1]):
            if x[j] == 0:
                break
            out[0] += x[j]

    x = np.array([1.0, 2, 3, 0])
    written, error = launch(until_zero, (1, 1), np.array([1, 1 << 62]), x, np.zeros(1))
    assert (written[0], error) == (5, None)
    assert "split-interior" in transformations(until_zero)


def test_an_unsigned_index_that_wraps_strays():
    @cuda.jit
    def before(idx, x, out):
        start = idx[0]
        for k in range(idx[1], idx[2]):
            out[0] += x[start + k]

    idx = np.array([2**64 - 3, 0, 2], np.uint64)
    assert "out of bounds" in launch(before, (1, 1), idx, np.ones(1), np.zeros(1))[1]
