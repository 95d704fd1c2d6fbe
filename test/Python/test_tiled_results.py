"""A tile of threads shares the loads of a loop, and each result keeps its bits."""

import math

import numpy as np
import pytest
from tuning import run_both, told_by, transformations

from kjit import cuda, float32

pytestmark = pytest.mark.usefixtures("gpu_choices")


def numbers(*shape, dtype=np.float32):
    return (np.random.default_rng(sum(shape)).random(shape) * 9).astype(dtype)


def product(a, b, out):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        total = float32(0)
        for k in range(a.shape[1]):
            total += a[i, k] * b[k, j]
        out[i, j] = total


@pytest.mark.parametrize("depth", [0, 16, 65, 96, 111])
@pytest.mark.parametrize(("rows", "columns"), [(130, 129), (70, 9)])
def test_a_product_at_ragged_sizes(rows, columns, depth):
    a, b = numbers(rows, depth), numbers(depth, columns)
    out = np.full((rows, columns), -1, np.float32)
    launch = (-(-rows // 8), -(-columns // 12)), (8, 12)
    assert "tile-results" in run_both(product, launch, a, b, out=out)
    np.testing.assert_allclose(out, a @ b, rtol=1e-5)


@pytest.mark.parametrize("dtype", [np.uint8, np.float64, np.complex64])
def test_other_types_and_orders(dtype):
    def transposed(a, b, out):
        j, i = cuda.grid(2)
        if i >= out.shape[0] or j >= out.shape[1]:
            return
        out[i, j] = 0
        for k in range(a.shape[1]):
            out[i, j] += a[i, k] * b[j, k]

    a, b = np.asfortranarray(numbers(75, 70, dtype=dtype)), numbers(66, 70, dtype=dtype)
    applied = run_both(transposed, ((5, 5), (16, 16)), a, b, out=np.ones((75, 66), dtype))
    assert {"keep-elements", "tile-results"} <= applied


def triangle(a, b, out):
    """Only the guard on `j` keeps `i` within its array."""
    i, j = cuda.grid(2)
    if i < j < len(b):
        out[i, j] = math.sqrt(((a[i] - b[j]) ** 2).sum())


def cosine(a, b, out):
    i, j = cuda.grid(2)
    if i < len(a) and j < len(b):
        mean, dot, left, right = a[i, 0], 0.0, 1.0, 1.0
        for x, y in zip(a[i], b[j]):  # noqa: B905
            dot += (x - mean) * y
            left += x * x
            right += y * y
        out[i, j] = dot / math.sqrt(left * right) + mean + cuda.threadIdx.x + cuda.blockIdx.y


def nearest(a, b, out):
    """A branch, the counter, and a load that all threads share."""
    i, j = cuda.grid(2)
    if i < len(a) and j < len(b):
        best, where = float32(99), -1
        for k in range(3, a.shape[1]):
            gap = abs(a[i, k] - b[j, k - 1]) * a[0, k]
            if gap < best:
                best, where = gap, k
        if where > 30:
            out[i, j] = where
    elif i < len(a) and j == len(b):
        out[i, j] += 1


def picked(a, b, out):
    """The rows come from the data."""
    i, j = cuda.grid(2)
    if i < len(a) and j < len(b):
        row, total = int(a[i, 0]), out[i, j]
        for k in range(a.shape[1]):
            total += a[row, k] * b[j, -1 - k]
        for k in range(j % 3):
            total += b[j, k]
        out[i, j] = total


@pytest.mark.parametrize("function", [triangle, cosine, nearest, picked])
def test_the_code_around_the_loop(function):
    a, b = numbers(70, 77), numbers(67, 77)
    assert "tile-results" in run_both(function, ((9, 9), (16, 16)), a, b, out=numbers(70, 68))


def test_a_batch_of_products():
    def batched(a, b, out):
        n, i, j = cuda.grid(3)
        if n < out.shape[0] and i < out.shape[1] and j < out.shape[2]:
            out[n, i, j] = np.dot(a[n, i], b[n, :, j])

    a, b = numbers(9, 20, 70), numbers(9, 70, 37)
    out = np.zeros((9, 20, 37), np.float32)
    assert "tile-results" in run_both(batched, ((3, 3, 5), (4, 8, 8)), a, b, out=out)


@pytest.mark.parametrize("signature", [None, "void(f4[:], f4[:], i8, i8, f4[:, :])"])
def test_flat_operands_whose_indices_may_count_from_the_end(signature):
    def flat(a, b, depth, back, out):
        i, j = cuda.grid(2)
        if i < out.shape[0] and j < out.shape[1]:
            total = float32(0)
            for k in range(depth):
                total += a[i * depth + k - back] * b[k * out.shape[1] + j - back]
            out[i, j] = total

    kernel = cuda.jit(signature)(flat) if signature else cuda.jit(flat)
    a, b = numbers(70 * 83, dtype=np.int8).astype("f4"), np.arange(83 * 67 * 2, dtype="f4") % 7
    for back in (0, 100):
        out = np.zeros((70, 67), np.float32)
        kernel[(5, 5), (16, 16)](a, cuda.to_device(b)[::-2], 83, back, out)
        wanted = np.roll(a, back).reshape(70, 83) @ np.roll(b[::-2], back).reshape(83, 67)
        np.testing.assert_array_equal(out, wanted)
    assert "tile-results" in transformations(kernel)


def in_place(a, b, out):
    i, j = cuda.grid(2)
    total = float32(0)
    for k in range(a.shape[1]):
        total += a[i, k] * b[k, j]
        out[i, j + 32 * (k % 2)] = total


def ragged(a, b, out):
    i, j = cuda.grid(2)
    total = float32(0)
    for k in range(i):
        total += a[i, k] * b[k, j]
    out[i, j] = total


def sparing(a, b, out):
    i, j = cuda.grid(2)
    total = float32(0)
    for k in range(a.shape[1]):
        if a[i, k] > 4:
            total += b[k, j]
    out[i, j] = total


def unshared(a, b, out):
    i, j = cuda.grid(2)
    total = float32(0)
    for k in range(a.shape[1]):
        total += a[i, k] * b[k, (i + j) % 32]
    out[i, j] = total


def leaving(a, b, out):
    i, j = cuda.grid(2)
    total = float32(0)
    for k in range(a.shape[1]):
        total += a[i, k] * b[k, j]
        if total > 500:
            break
    out[i, j] = total


@pytest.mark.parametrize("function", [in_place, ragged, sparing, unshared, leaving])
def test_where_no_tile_applies(function):
    a, b, out = numbers(32, 70), numbers(70, 32), np.zeros((32, 64), np.float32)
    assert "tile-results" not in run_both(function, ((2, 2), (16, 16)), a, b, out=out)


def test_a_result_that_overlaps_an_operand():
    kernel, whole = cuda.jit(product), numbers(32, 102)
    b, device = numbers(70, 32), cuda.to_device(whole)
    kernel[(2, 2), (16, 16)](device[:, :70], b, device[:, 70:])
    assert "tile-results" not in transformations(kernel)
    np.testing.assert_allclose(device.copy_to_host()[:, 70:], whole[:, :70] @ b, rtol=1e-5)


def test_the_kernel_reports_no_shared_memory_of_its_own():
    kernel = cuda.jit(product)
    a, out = numbers(70, 70), np.zeros((70, 70), np.float32)
    kernel[(5, 5), (16, 16), 0, 48 << 10](a, a, out)
    assert "tile-results" in transformations(kernel)
    assert set(kernel.get_shared_mem_per_block().values()) == {0}
    np.testing.assert_allclose(out, a @ a, rtol=1e-5)


def test_a_thread_that_fails_leaves_its_tile_to_go_on():
    @cuda.jit
    def picky(a, b, out):
        i, j = cuda.grid(2)
        assert out[i, j] == 0, "before"
        total = np.dot(a[i], b[j])
        if (i, j) == (37, 21):
            raise ValueError("after")
        out[i, j] = total

    a, b = numbers(64, 70), numbers(48, 70)
    expected = a @ b.T
    expected[37, 21] = 0
    out = cuda.to_device(np.zeros_like(expected))
    with pytest.raises(ValueError, match="after") as caught:
        picky[(4, 6), (16, 8)](cuda.to_device(a), cuda.to_device(b), out)
        cuda.synchronize()
    assert "tile-results" in transformations(picky)
    assert "block (2, 2, 0), thread (5, 5, 0)" in told_by(caught.value)
    np.testing.assert_allclose(out.copy_to_host(), expected, rtol=1e-5)
