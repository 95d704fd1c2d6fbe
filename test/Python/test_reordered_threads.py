"""A warp takes the threads that touch neighbouring memory, and no thread can tell."""

import numpy as np
import pytest
from tuning import told_by, transformations

from kjit import cuda, float32

pytestmark = pytest.mark.usefixtures("gpu_choices")


def numbers(*shape, order="C"):
    values = np.random.default_rng(1).integers(0, 100, shape)
    return np.asarray(values, np.float32, order=order)


def covering(shape, block):
    return tuple(-(-extent // size) for extent, size in zip(shape, block, strict=True)), block


def is_reordered(kernel):
    return "reorder-threads" in transformations(kernel)


def rows_by_x(a, out):
    i, j = cuda.grid(2)
    if i >= out.shape[0] or j >= out.shape[1]:
        return
    out[i, j] += a[i, j]


def rows_by_y(a, out):
    j, i = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        out[i, j] += a[i, j]


@pytest.mark.parametrize("signature", [None, "void(float32[:, :], float32[:, :])"])
@pytest.mark.parametrize(
    ("function", "order", "expected"),
    [
        (rows_by_x, "C", True),
        (rows_by_x, "F", False),
        (rows_by_y, "C", False),
        (rows_by_y, "F", True),
    ],
)
def test_the_strides_of_the_launch_decide(function, order, expected, signature):
    kernel = cuda.jit(signature)(function)
    a, out = numbers(150, 140, order=order), np.ones((150, 140), np.float32, order=order)
    kernel[(10, 10), (16, 16)](a, out)
    assert is_reordered(kernel) == expected
    np.testing.assert_array_equal(out, a + 1)


def test_one_signature_serves_each_layout():
    kernel = cuda.jit("void(float32[:, :], float32[:, :])")(rows_by_x)
    whole = numbers(300, 304)
    device = cuda.to_device(whole)
    views = [
        lambda x: x[:150, :152],
        lambda x: x[1:151, 1:153],
        lambda x: x[::2, ::2],
        lambda x: x.T[:150, :152],
        lambda x: x[149::-1, 151::-1],
        lambda x: x[4:154, 8:160],
    ]
    for view in views:
        out = cuda.to_device(np.ones_like(whole))
        kernel[(10, 10), (16, 16)](view(device), view(out))
        expected = np.ones_like(whole)
        view(expected)[...] += view(whole)
        np.testing.assert_array_equal(out.copy_to_host(), expected)


@pytest.mark.parametrize(
    ("grid", "block"),
    [
        ((5, 9, 1), (32, 16, 1)),
        ((3, 131, 1), (100, 1, 1)),
        ((9, 1, 1), (16, 3, 1)),
        ((3, 5, 7), (5, 3, 6)),
        ((40, 1, 50), (1, 1, 3)),
        ((1, 9, 9), (1, 2, 16)),
    ],
)
def test_threads_keep_their_coordinates(grid, block):
    @cuda.jit
    def where(out):
        x, y, z = cuda.grid(3)
        mine = out[x, y, z]
        for k, each in enumerate((cuda.threadIdx, cuda.blockIdx, cuda.blockDim, cuda.gridDim)):
            mine[k] += each.x + 1000 * each.y + 1000000 * each.z

    shape = tuple(np.multiply(grid, block))
    out = np.zeros((*shape, 4), np.int32)
    where[grid, block](out)
    assert is_reordered(where)
    places, scale = np.moveaxis(np.indices(shape), 0, -1), [1, 1000, 1000000]
    parts = np.broadcast_arrays(places % block, places // block, block, grid)
    np.testing.assert_array_equal(out, np.stack([part @ scale for part in parts], -1))


def test_a_block_whose_size_keeps_changing():
    kernel = cuda.jit(rows_by_x)
    a = numbers(200, 200)
    for block in [(8, 8), (16, 16), (32, 32), (7, 9), (64, 2)]:
        out = np.zeros_like(a)
        kernel[covering(a.shape, block)](a, out)
        np.testing.assert_array_equal(out, a)
    assert list(kernel.get_variant_count().values()) == [3]


def test_more_rows_than_a_grid_has_blocks_along_y(monkeypatch):
    # Merged threads would make the rows fit.
    monkeypatch.setenv("KJIT_DISABLE", "merge-threads")

    @cuda.jit
    def mark(out):
        i, j = cuda.grid(2)
        if i < out.shape[0] and j < out.shape[1]:
            out[i, j] += 1

    out = np.zeros((2 * 65536 + 5, 100), np.uint8)
    mark[covering(out.shape, (8, 100))](out)
    assert is_reordered(mark)
    assert (out == 1).all()


def test_a_transpose_has_no_best_axis():
    @cuda.jit
    def transpose(a, out):
        i, j = cuda.grid(2)
        if i < a.shape[0] and j < a.shape[1]:
            out[j, i] = a[i, j]

    a, out = numbers(152, 141), np.zeros((141, 152), np.float32)
    launch = transpose[(5, 18), (32, 8)]
    launch(a, out)
    np.testing.assert_array_equal(out, a.T)
    assert "blocks of 8 by 32" in str(launch.explain(a, out))


def test_grid_stride_loops():
    @cuda.jit
    def double(a, out):
        i0, j0 = cuda.grid(2)
        di, dj = cuda.gridsize(2)
        for i in range(i0, a.shape[0], di):
            for j in range(j0, a.shape[1], dj):
                out[i, j] += 2 * a[i, j]

    a = numbers(301, 517)
    out = np.zeros_like(a)
    double[(3, 5), (32, 7)](a, out)
    assert is_reordered(double)
    np.testing.assert_array_equal(out, 2 * a)


def by_remainder(a, out):
    t = cuda.grid(1)
    if t < a.size:
        i, j = t % a.shape[0], t // a.shape[0]
        out[i, j] += a[i, j] + t


def by_difference(a, out):
    for t in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        j = t // len(a)
        i = t - j * len(a)
        out[i, j] += a[i, j] + t


def by_block(a, out):
    i, j = cuda.threadIdx.x, cuda.blockIdx.x
    if i < a.shape[0] and j < a.shape[1]:
        out[i, j] += a[i, j] + (i + j * a.shape[0])


@pytest.mark.parametrize(
    ("function", "shape", "launch"),
    [
        (by_remainder, (70, 131), (36, 256)),
        (by_remainder, (70, 131), (500, 33)),
        (by_remainder, (700, 3), (21, 100)),
        (by_remainder, (0, 70), (2, 64)),
        (by_difference, (70, 131), (5, 100)),
        (by_difference, (700, 70), (1, 64)),
        (by_block, (70, 131), (140, 96)),
    ],
)
def test_a_flat_index_is_undone(function, shape, launch):
    kernel = cuda.jit(function)
    a = numbers(*shape)
    out = np.zeros_like(a)
    kernel[launch](a, out)
    assert is_reordered(kernel)
    np.testing.assert_array_equal(out, a + np.arange(a.size).reshape(shape, order="F"))


def test_a_flat_index_in_the_order_of_memory_stays():
    kernel = cuda.jit(by_remainder)
    a = numbers(70, 131, order="F")
    kernel[36, 256](a, np.zeros_like(a))
    assert not is_reordered(kernel)


def test_blocks_of_one_thread_are_joined():
    @cuda.jit
    def count(out):
        out[cuda.blockIdx.x] += cuda.blockIdx.x + cuda.threadIdx.x + cuda.gridDim.x

    out = np.zeros(1001, np.int32)
    count[1001, 1](out)
    assert is_reordered(count)
    np.testing.assert_array_equal(out, np.arange(1001, 2002))


def test_an_error_names_the_thread_of_the_launch():
    @cuda.jit
    def checked(a, out):
        i, j = cuda.grid(2)
        if a[i, j] < 0:
            raise ValueError("negative")
        out[i, j] = a[i, j]

    a = numbers(160, 160)
    a[37, 150] = -1
    with pytest.raises(ValueError, match="negative") as caught:
        checked[(10, 20), (16, 8)](a, np.zeros_like(a))
    assert is_reordered(checked)
    assert "block (2, 18, 0), thread (5, 6, 0)" in told_by(caught.value)


def with_barrier(a, out):
    i, j = cuda.grid(2)
    out[i, j] = a[i, j]
    cuda.syncthreads()


def with_shuffle(a, out):
    i, j = cuda.grid(2)
    out[i, j] = cuda.shfl_sync(0xFFFFFFFF, a[i, j], cuda.laneid)


def with_lane(a, out):
    i, j = cuda.grid(2)
    out[i, j] = a[i, j] + cuda.laneid - (cuda.threadIdx.x + 16 * cuda.threadIdx.y) % 32


def with_shared(a, out):
    i, j = cuda.grid(2)
    mine = cuda.shared.array((16, 16), float32)
    mine[cuda.threadIdx.x, cuda.threadIdx.y] = a[i, j]
    out[i, j] = mine[cuda.threadIdx.x, cuda.threadIdx.y]


def with_wait(a, out):
    i, j = cuda.grid(2)
    while out[i - cuda.threadIdx.x, j] < 0:
        pass
    out[i, j] = a[i, j]


@pytest.mark.parametrize(
    "function", [with_barrier, with_shuffle, with_lane, with_shared, with_wait]
)
def test_a_kernel_that_knows_its_block_keeps_it(function):
    kernel = cuda.jit(function)
    a = numbers(128, 128)
    out = np.zeros_like(a)
    kernel[(8, 8), (16, 16)](a, out)
    assert not is_reordered(kernel)
    np.testing.assert_array_equal(out, a)


def test_launch_bounds_keep_the_block():
    kernel = cuda.jit(launch_bounds=64)(rows_by_x)
    a = numbers(128, 128)
    kernel[(16, 16), (8, 8)](a, np.zeros_like(a))
    assert not is_reordered(kernel)


def test_the_cpu_device_reorders_for_itself(monkeypatch):
    monkeypatch.delenv("KJIT_GPU_CHOICES")
    kernel = cuda.jit(rows_by_x)
    a, out = numbers(150, 141), np.ones((150, 141), np.float32)
    kernel[(10, 9), (16, 16)](a, out)
    assert is_reordered(kernel)
    np.testing.assert_array_equal(out, a + 1)
