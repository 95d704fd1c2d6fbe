"""Kernels that the optimisations rewrite give the right values at their ragged ends."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from tuning import transformations

from kjit import cuda

MANY = 1 << 20

pytestmark = pytest.mark.usefixtures("gpu_choices")


def numbers(*shape, dtype=np.int32):
    return np.random.default_rng(1).integers(0, 100, shape).astype(dtype)


@cuda.jit
def affine(x, out):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = 3 * x[i] + 1


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize(("block", "offset"), [(256, 0), (256, 1), (96, 0), (33, 0)])
def test_every_thread_of_a_large_grid_runs_once(dtype, block, offset):
    blocks = MANY // block + 3
    x = numbers(blocks * block + 7, dtype=dtype) % 50
    out = cuda.to_device(np.zeros(x.size + offset, dtype))
    kernel = cuda.jit(affine.py_func)
    kernel[blocks, block](cuda.to_device(x), out[offset:])
    assert "merge-threads" in transformations(kernel)
    expected = np.pad(3 * x[:-7] + 1, (offset, 7))
    np.testing.assert_array_equal(out.copy_to_host(), expected)


@pytest.mark.parametrize(
    ("grid", "block"),
    [((4099, 1, 1), (256, 1, 1)), ((33, 131, 1), (32, 8, 1)), ((9, 23, 29), (32, 2, 3))],
)
def test_threads_keep_their_coordinates(grid, block):
    @cuda.jit
    def where(threads, blocks, sizes):
        x, y, z = cuda.grid(3)
        threads[z, y, x] = cuda.threadIdx.x + 1000 * cuda.threadIdx.y + 10000 * cuda.threadIdx.z
        blocks[z, y, x] = cuda.blockIdx.x + 10000 * cuda.blockIdx.y + 10000000 * cuda.blockIdx.z
        sizes[z, y, x] = cuda.gridDim.x + 10000 * cuda.gridDim.y + 10000000 * cuda.gridDim.z

    shape = np.multiply(grid, block)[::-1]
    threads, blocks, sizes = (np.zeros(shape, np.int32) for _ in range(3))
    where[grid, block](threads, blocks, sizes)
    assert "merge-threads" in transformations(where)
    z, y, x = np.indices(shape)
    assert (threads == x % block[0] + 1000 * (y % block[1]) + 10000 * (z % block[2])).all()
    assert (blocks == x // block[0] + 10000 * (y // block[1]) + 10000000 * (z // block[2])).all()
    assert (sizes == grid[0] + 10000 * grid[1] + 10000000 * grid[2]).all()


@pytest.mark.parametrize("shape", [(1030, 1028), (1031, 1027), (3, 4)])
@pytest.mark.parametrize("radius", [1, 2])
def test_windows_at_the_edges(shape, radius):
    @cuda.jit
    def window_sum(image, r, out):
        x, y = cuda.grid(2)
        if y < out.shape[0] and x < out.shape[1]:
            out[y, x] = image[max(y - r, 0) : y + r + 1, max(x - r, 0) : x + r + 1].sum()

    image, out = numbers(*shape), np.zeros(shape, np.int32)
    window_sum[(33, 129), (32, 8)](image, radius, out)
    assert "split-interior" in transformations(window_sum)
    assert "merge-threads" in transformations(window_sum) or min(shape) <= 2 * radius
    windows = sliding_window_view(np.pad(image, radius), (2 * radius + 1,) * 2)
    np.testing.assert_array_equal(out, windows.sum(axis=(2, 3)))


def test_batched_sums_keep_their_order():
    @cuda.jit
    def total(x, out):
        acc = np.float32(0)
        for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
            acc += x[i]
            x[i] = acc
        out[cuda.grid(1)] = acc

    for steps in (0, 6, 7, 8, 15, 17):
        x = np.random.default_rng(steps).random(32 * steps + 5, np.float32)
        sums = np.pad(x, (0, 27)).reshape(-1, 32).cumsum(axis=0)
        out = np.zeros(32, np.float32)
        total[1, 32](x, out)
        np.testing.assert_array_equal(out, sums[-1])
        np.testing.assert_array_equal(x, sums.ravel()[: x.size])
    assert "batch-loads" in transformations(total)


def test_a_batch_stops_where_the_loop_does():
    @cuda.jit
    def bump(x, count):
        for i in range(cuda.grid(1), count, cuda.gridsize(1)):
            x[i] += 1

    for count in range(0, 80, 3):
        x = np.zeros(120, np.int32)
        bump[1, 4](x, count)
        assert x.tolist() == [1] * count + [0] * (120 - count)
    assert "batch-loads" in transformations(bump)


@pytest.mark.parametrize("step", [1 << 27, 1 << 29, (1 << 31) - 1, 1 << 61, (1 << 63) - 1])
def test_a_batch_that_would_overflow_is_not_taken(step):
    @cuda.jit
    def count(x, step, out):
        acc = 0
        for i in range(cuda.threadIdx.x, x.size, max(step, 2)):
            acc += x[i]
        out[cuda.threadIdx.x] = acc

    x, out = numbers(64), np.zeros(32, np.int64)
    count[1, 32](x, np.min_scalar_type(-step).type(step), out)
    assert "batch-loads" in transformations(count)
    np.testing.assert_array_equal(out, x[:32])


def feeds_the_next_round(a):
    for i in range(0, a.shape[0] - 2, 2):
        a[i + 2, 0] += a[i, 0]


def reads_what_it_wrote(a):
    for i in range(0, a.shape[0], 2):
        a[i, 0] = a[i, 1] + 1
        a[i, 2] = a[i, 0] * a[i, 3]


def gathers_in_one_row(a):
    for i in range(0, a.shape[0], 2):
        a[i - i, 1] += a[i, 0] + a[0, 1] % 3


def counts_by_hand(a):
    i = 1
    while i < a.shape[0]:
        for k in range(3):
            a[i, k] += a[i, k + 1]
        i += 3
    a[0, 0] = i


@pytest.mark.parametrize(
    ("function", "is_batched"),
    [
        (feeds_the_next_round, True),
        (reads_what_it_wrote, True),
        (gathers_in_one_row, False),
        (counts_by_hand, True),
    ],
)
def test_a_batch_sees_the_writes_of_its_own_rounds(function, is_batched):
    a, kernel = numbers(77, 4), cuda.jit(function)
    expected = a.copy()
    function(expected)
    kernel[1, 1](a)
    assert ("batch-loads" in transformations(kernel)) == is_batched
    np.testing.assert_array_equal(a, expected)


@pytest.mark.parametrize(("size", "block"), [(128, 32), (100, 32), (97, 32), (20, 32), (90, 7)])
def test_a_short_loop_has_the_rounds_of_each_thread(size, block):
    @cuda.jit
    def mark(up, down, last):
        t, j = cuda.threadIdx.x, -1
        for j in range(t, size, cuda.blockDim.x):
            up[j] += j
        for k in range(size - 1 - t, -1, -block):
            down[k] += k
        last[t] = j

    up, down, last = np.zeros(size + 40, int), np.zeros(size + 40, int), np.zeros(block, int)
    mark[1, block](up, down, last)
    assert "short-loops" in transformations(mark)
    assert up.tolist() == down.tolist() == [*range(size), *[0] * 40]
    assert last.tolist() == [max(range(t, size, block), default=-1) for t in range(block)]


def test_a_window_may_be_left_early():
    @cuda.jit
    def first_larger(x, out):
        i = cuda.grid(1)
        if i < x.size:
            seen = 0
            for j in range(max(i - 3, 0), min(i + 4, x.size)):
                if x[j] > x[i]:
                    break
                seen += 1
            else:
                seen = -seen
            out[i] = seen

    def expected(i):
        larger = x[max(i - 3, 0) : i + 4] > x[i]
        return larger.argmax() if larger.any() else -larger.size

    x, out = numbers(200), np.zeros(200, int)
    first_larger[7, 32](x, out)
    assert "split-interior" in transformations(first_larger)
    assert out.tolist() == [expected(i) for i in range(200)]


def test_merged_threads_each_take_their_own_side_of_a_branch():
    @cuda.jit
    def clip(x, out):
        i = cuda.grid(1)
        if i < x.size:
            if x[i] < 20:
                out[i] = -1
            elif x[i] > 70 and x[i] % 2 == 0:
                out[i] = x[i] - 70
            else:
                out[i] = x[i]

    x = numbers(MANY + 3)
    out = np.zeros_like(x)
    clip[MANY // 256 + 1, 256](x, out)
    assert "merge-threads" in transformations(clip)
    np.testing.assert_array_equal(
        out, np.select([x < 20, (x > 70) & (x % 2 == 0)], [-1, x - 70], x)
    )


@pytest.mark.parametrize(
    ("taken", "other", "merges"),
    [
        ("out[i] += x[i]", "out[i] -= 1", True),
        ("out[i] = y[i] * y[i]; y[i] = 1", "out[i] = y[i]; y[i] = 2", True),
        ("x[i] = 7; out[i] = x[i]", "x[i] += 1; out[i] = x[i] * 2", True),
        ("out[i] = 1; y[i] = out[i]", "y[i] = out[i]; out[i] = 1", False),
        ("out[i] = y[i]", "out[i] = y[0]", False),
    ],
)
def test_merged_threads_share_the_accesses_of_both_sides(taken, other, merges):
    choice = f"""
    if x[i] > 50:
        {taken}
    else:
        {other}
"""
    kernel = cuda.jit_source(f"def kernel(x, y, out):\n    i = cuda.grid(1){choice}", "kernel")
    scope = {}
    exec(f"def thread(i, x, y, out):{choice}", scope)
    arrays, expected = (np.tile(numbers(3, 64), MANY // 64), numbers(3, 64))
    kernel[MANY // 256, 256](*arrays)
    for i in range(64):
        scope["thread"](i, *expected)
    assert ("merge-threads" in transformations(kernel)) == merges
    np.testing.assert_array_equal(arrays, np.tile(expected, MANY // 64))


@pytest.mark.parametrize("written", ["out", "ends"])
def test_a_while_reads_its_bound_once_unless_it_writes_it(written):
    source = f"""
def kernel(x, ends, out):
    j = 0
    while j < ends[1]:
        {written}[1] -= x[j]
        j += 2
    out[0] = j
"""
    kernel, scope = cuda.jit_source(source, "kernel"), {}
    exec(source, scope)
    x = numbers(64) % 3
    actual, expected = np.full((2, 2, 2), 60, np.int32)
    kernel[1, 1](x, *actual)
    scope["kernel"](x, *expected)
    assert ("batch-loads" in transformations(kernel)) == (written == "out")
    np.testing.assert_array_equal(actual, expected)


def test_a_launch_fixes_the_bound_of_a_loop():
    @cuda.jit
    def fill(x, count):
        for k in range(count):
            x[k] = k

    x = np.zeros(9, np.int32)
    fill[1, 1](x, 5)
    assert "short-loops" in transformations(fill)
    assert x.tolist() == [0, 1, 2, 3, 4, 0, 0, 0, 0]
