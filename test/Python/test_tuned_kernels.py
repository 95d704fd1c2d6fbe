"""Kernels that the optimisations rewrite give the right values at their ragged ends."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from kjit import cuda

MANY = 1 << 20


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
    cuda.jit(affine.py_func)[blocks, block](cuda.to_device(x), out[offset:])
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
    np.testing.assert_array_equal(out, x[:32])
