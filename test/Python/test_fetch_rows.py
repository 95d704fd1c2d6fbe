"""A warp that moves its threads' rows together gives what each thread would alone."""

from contextlib import nullcontext

import numpy as np
import pytest
from tuning import told_by, transformations

from kjit import cuda, guvectorize

#: Two whole warps and a part of one.
ROWS = 70

pytestmark = pytest.mark.usefixtures("gpu_choices")


def numbers(*shape, dtype=np.int32, seed=1):
    return np.random.default_rng(seed).integers(0, 100, shape).astype(dtype)


def check(function, *arrays, block=64, signature=None, fetches=True):
    """Compares with Python's run of `function(i, *arrays)`, for each row."""
    rows = len(arrays[0])
    own = cuda.jit(function, device=True)

    def kernel(a, b, c):
        i = cuda.grid(1)
        if i < rows:
            own(i, a, b, c)

    kernel = cuda.jit(signature)(kernel) if signature else cuda.jit(kernel)
    on_device = [cuda.to_device(array) for array in arrays]
    kernel[-(-rows // block), block](*on_device)
    assert ("fetch-rows" in transformations(kernel)) == fetches
    for i in range(rows):
        function(i, *arrays)
    for got, wanted in zip(on_device, arrays, strict=True):
        np.testing.assert_array_equal(got.copy_to_host(), wanted)


def matrices(length, dtype=np.int32):
    return [numbers(ROWS, length, dtype=dtype, seed=seed) for seed in range(3)]


def add(i, a, b, out):
    for j in range(a.shape[1]):
        out[i, j] = a[i, j] + b[i, j]


@pytest.mark.parametrize(
    ("dtype", "length", "block"),
    [
        (np.uint8, 131, 32),
        (np.float16, 65, 96),
        (np.float32, 13, 100),
        (np.float64, 77, 256),
        (np.complex128, 67, 64),
    ],
)
def test_any_element_length_and_block(dtype, length, block):
    check(add, *matrices(length, dtype), block=block)


def test_declared_strides():
    check(add, *matrices(101), signature="void(int32[:, :], int32[:, :], int32[:, :])")


def in_order(i, a, b, out):
    total = 0
    for j in range(a.shape[1] - 1, 2, -1):
        total = (total * 3 + int(a[i, j]) * j) % 1009
        out[i, j] = total


def differences(i, a, b, out):
    for j in range(a.shape[1]):
        if j > 0:
            out[i, j] = a[i, j] - a[i, j - 1]


def in_place(i, a, b, out):
    for j in range(2, a.shape[1]):
        a[i, j] += a[i, j - 2]
        if b[i, j] > 50:
            b[i, j] = a[i, j]


def reads_after_its_store(i, a, b, out):
    for j in range(a.shape[1]):
        out[i, j] = b[i, j]
        b[i, j] = out[i, j] + a[i, j]


def stores_before_a_load(i, a, b, out):
    for j in range(a.shape[1]):
        out[i, j] = j
        b[i, j] = a[i, j]


def every_other(i, a, b, out):
    for j in range(1, a.shape[1], 2):
        out[i, j] = a[i, j] * a[i, j - 1]


def window(i, a, b, out):
    for j in range(a.shape[1] - 4):
        total = 0
        for k in range(5):
            total += a[i, j + k]
        out[i, j] = total


def ragged(i, a, b, out):
    for j in range(b[i, 0] if i % 7 else 0):
        out[i, j] = a[i, j] + 1


def picked(i, a, b, out):
    total = 0
    for j in range(a.shape[1]):
        total += a[(i * 3 + b[0, 0]) % ROWS, j]
    out[i, 0] = total


def expressions(i, a, b, out):
    out[i] = a[i] * 2 + b[i].sum()


def from_the_end(i, a, b, out):
    """In the second warp, the index wraps within the loop."""
    first = b[i, 0] * 0 - (i == 40) * 5
    for j in range(90):
        out[i, j] = a[i, first + j]


def rolling(i, a, b, out):
    width, total = b[0, 0] - 30 * (i // 32), 0
    for j in range(70):
        total += a[i, j]
        if j >= width:
            total -= a[i, j - width]
        out[i, j] = total


def periodic(i, a, b, out):
    for j in range(a.shape[1]):
        out[i, j] = a[i, j] - a[i, j - 1]


@pytest.mark.parametrize(
    "function",
    [
        in_order,
        differences,
        in_place,
        reads_after_its_store,
        stores_before_a_load,
        every_other,
        window,
        ragged,
        picked,
        expressions,
        from_the_end,
        rolling,
        periodic,
    ],
)
def test_a_loop_over_a_row(function):
    check(function, *matrices(103))


def looks_up(i, a, picks, table, out):
    total = 0
    for j in range(a.shape[1]):
        out[i, j] += 1
        total += table[a[i, j]]
        out[i, j] += total


def looks_up_twice(i, a, picks, table, out):
    for j in range(a.shape[1] - 1):
        for k in range(2):
            out[i, j] += table[table[a[i, j + k]]]


def has_its_own_length(i, a, picks, table, out):
    for j in range(picks[i] + 30):
        out[i, j] = a[i, j]


def picks_its_row(i, a, picks, table, out):
    for j in range(a.shape[1]):
        out[i, j] = a[picks[i], j]


def picks_through_a_table(i, a, picks, table, out):
    for j in range(a.shape[1]):
        out[i, j] = a[table[picks[i]] % ROWS, j]


def starts_later(i, a, picks, table, out):
    for j in range(30):
        out[i, j] = a[i, j + picks[i]] if j % 5 else -1


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (looks_up, "index 100 is out of bounds for axis 0 of an array of shape (100,)"),
        (looks_up_twice, "index 100 is out of bounds for axis 0 of an array of shape (100,)"),
        (
            has_its_own_length,
            "index 103 is out of bounds for axis 1 of an array of shape (70, 103)",
        ),
        (picks_its_row, "index {} is out of bounds for axis 0 of an array of shape (70, 103)"),
        (picks_through_a_table, "index {} is out of bounds for axis 0 of an array of shape (100,)"),
        (starts_later, "is out of bounds for axis 1 of an array of shape (70, 103)"),
    ],
)
def test_a_thread_that_strays_leaves_the_rest_of_its_warp_alone(function, error):
    own = cuda.jit(function, device=True)

    @cuda.jit
    def kernel(a, picks, table, out):
        i = cuda.grid(1)
        if i < ROWS:
            own(i, a, picks, table, out)

    # A fetch at the second would be far from any array.
    for stray in [100, 1 << 28]:
        a, picks, table = numbers(ROWS, 103), numbers(ROWS) % ROWS, numbers(100)
        a[41, 50], picks[41] = 100, stray
        wanted = np.zeros_like(a)
        out = cuda.to_device(wanted)
        with pytest.raises(IndexError) as raised:
            kernel[3, 32](a, picks, table, out)
            cuda.synchronize()
        assert error.format(stray) in told_by(raised.value)
        assert "block (1, 0, 0), thread (9, 0, 0)" in told_by(raised.value)
        for i in range(ROWS):
            with pytest.raises(IndexError) if i == 41 else nullcontext():
                function(i, a, picks, table, wanted)
        np.testing.assert_array_equal(out.copy_to_host(), wanted)
    assert "fetch-rows" in transformations(kernel)


def chunks(x, size, a, out):
    t = cuda.grid(1)
    for k in range(t * size, min((t + 1) * size, x.size)):
        out[t, 0] += x[k]


def rolling_sums(x, width, a, out):
    i, total = cuda.grid(1), 0
    for j in range(a.shape[1]):
        total += a[i, j]
        if j >= width:
            total -= a[i, j - width]
        out[i, j] = total


@pytest.mark.parametrize("function", [chunks, rolling_sums])
def test_a_typical_warp_takes_the_copy(function):
    x, a, out = numbers(256 * 100), numbers(256, 300), numbers(256, 300)
    report = cuda.jit(function)[4, 64].explain(x, 100, a, out)
    names = {finding.name for finding in report}
    assert names & {"rows-fetched", "strided-access"} == {"rows-fetched"}, report


def test_a_row_that_neighbours_share_is_not_fetched():
    def shared(i, a, b, out):
        for j in range(a.shape[1]):
            out[i, 0] += a[i // a.shape[1], j]

    check(shared, *matrices(103), fetches=False)


def test_a_broadcast_row_is_not_taken_for_a_long_one():
    @cuda.jit
    def add_rows(a, b, out):
        i = cuda.grid(1)
        out[i] = a[i] + b[i]

    # By the last width, no variant has it as a constant.
    for width in (2, 3, 4, 1):
        length = width if width > 1 else 103
        a, b, out = numbers(32, length), numbers(32, width), numbers(32, length)
        add_rows[1, 32](a, b, out)
        np.testing.assert_array_equal(out, a + b)
    assert "fetch-rows" in transformations(add_rows)


def test_threads_keep_their_coordinates_in_smaller_blocks():
    @cuda.jit
    def fill(out):
        for j in range(out.shape[1]):
            out[cuda.grid(1), j] = 10000 * cuda.blockIdx.x + cuda.threadIdx.x + cuda.blockDim.x * j

    # By the last, no variant has the block's size either.
    for block in (1024, 200, 75, 333):
        out = np.zeros((2 * block, 67), np.int32)
        fill[2, block](out)
        i, j = np.indices(out.shape)
        np.testing.assert_array_equal(out, 10000 * (i // block) + i % block + block * j)
    assert "fetch-rows" in transformations(fill)


def test_a_row_that_another_access_may_touch_stays_in_memory():
    def minus_one_of_its_own(i, a, b, out):
        for j in range(a.shape[1]):
            a[i, j] -= a[i, 7]

    check(minus_one_of_its_own, *matrices(103), fetches=False)


def test_arguments_that_overlap_stay_in_memory():
    @cuda.jit
    def copy(a, out):
        i = cuda.grid(1)
        for j in range(a.shape[1]):
            out[i, j] = a[i, j]

    a = numbers(32, 100)
    both = cuda.to_device(a)
    copy[1, 32](both[:, :-1], both[:, 1:])
    assert "fetch-rows" not in transformations(copy)
    assert (both.copy_to_host() == a[:, :1]).all()


def test_chunks_of_a_flat_array_in_a_grid_stride_loop():
    @cuda.jit
    def running_totals(x, size, out):
        for i in range(cuda.grid(1), -(-x.size // size), cuda.gridsize(1)):
            total = 0
            for k in range(size):
                if i * size + k < x.size:
                    total += x[i * size + k]
                    out[i * size + k] = total

    x = numbers(128 * 75 - 40)
    out = np.zeros_like(x)
    running_totals[2, 32](x, 75, out)
    assert "fetch-rows" in transformations(running_totals)
    wanted = np.pad(x, (0, 40)).reshape(-1, 75).cumsum(axis=1).ravel()[:-40]
    np.testing.assert_array_equal(out, wanted)


def running_totals(x, out):
    out[0] = x[0]
    for j in range(1, x.size):
        out[j] = out[j - 1] + x[j]


def total(x, out):
    out[0] = 0
    for value in x:
        out[0] += value


@pytest.mark.parametrize(
    ("function", "layout", "reference"),
    [(running_totals, "(n)->(n)", np.cumsum), (total, "(n)->()", np.sum)],
)
def test_a_generalized_ufunc(function, layout, reference):
    ufunc = guvectorize(["void(int32[:], int32[:])"], layout, target="cuda")(function)
    x = numbers(ROWS, 103)
    np.testing.assert_array_equal(ufunc(x), reference(x, axis=1))
    [loop] = ufunc._loops
    assert any("fetch-rows" in transformations(kernel) for kernel in loop._kernels.values())
