"""What `explain` says of a kernel's lines. A comment names what holds its line back."""

import inspect
import math
import re

import numpy as np
import pytest

from kjit import cuda
from kjit.types import float32

N = 4096
FLAT, SQUARE = (N * N // 256, 256), ((N // 16, N // 16), (16, 16))
ROWS = (1024, 256)


def floats(*shape, dtype=np.float32):
    return np.empty(shape, dtype)


def integers(*shape):
    return np.empty(shape, np.int32)


def vectors(count):
    return [floats(N * N) for _ in range(count)]


def check(kernel, launch, *args, done=()):
    """The obstacles must be just those that the kernel's comments name."""
    report = kernel[launch].explain(*args)
    lines, first = inspect.getsourcelines(kernel.py_func)
    expected = {
        (name, first + index)
        for index, line in enumerate(lines)
        for name in re.findall(r"[\w-]+", line.partition("  # ")[2])
    }
    assert {(finding.name, finding.line) for finding in report.obstacles} == expected, report
    assert {*done} <= {finding.name for finding in report}, report
    return {finding.name: finding for finding in report}


def test_a_stride_is_given_in_the_launchs_bytes():
    @cuda.jit
    def pick(x, step, out):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = x[i * step]  # strided-access

    for step in (2, 8, 100):
        launch, out = (N, 256), floats(N * 256)
        found = check(pick, launch, floats(out.size * step), step, out, done=["threads-merged"])
        assert f"read 'x' {4 * step} bytes apart" in found["strided-access"].message
    assert not pick[FLAT].explain(floats(N * N), 1, floats(N * N)).obstacles


def test_a_view_with_gaps_is_strided_only_on_the_device():
    @cuda.jit
    def negate(x):
        i = cuda.grid(1)
        if i < x.size:
            x[i] = -x[i]  # strided-access

    found = check(negate, ROWS, cuda.device_array(1 << 20, np.float32)[::4])
    assert "contiguous copy" in found["strided-access"].message
    assert not negate[ROWS].explain(floats(1 << 20)[::4]).obstacles


def test_fields_that_are_all_read_are_no_stride():
    @cuda.jit
    def lengths(points, out):
        i = cuda.grid(1)
        if i < out.size:
            x, y, z = points[i]
            out[i] = math.sqrt(x * x + y * y + z * z)

    check(lengths, FLAT, floats(N * N, 3), floats(N * N))


def test_one_field_of_a_record_is_a_stride():
    @cuda.jit
    def masses(bodies, out):
        out[cuda.grid(1)] = bodies[cuda.grid(1)].mass  # strided-access

    body = np.dtype([("place", np.float32, 3), ("mass", np.float32)])
    found = check(masses, FLAT, np.empty(N * N, body), floats(N * N))
    assert re.search("16 bytes apart.* each field", found["strided-access"].message)


def test_a_stride_beside_much_other_work_is_not_named():
    @cuda.jit
    def column_sums(a, out):
        j = cuda.grid(1)
        total = float32(0)
        for i in range(a.shape[0]):
            total += a[i, j]
        out[j * 100] = total

    check(column_sums, ROWS, floats(200, 1 << 18), floats(100 << 18))


def test_a_grid_that_is_far_too_large_is_still_looked_at():
    @cuda.jit
    def pick(x, out):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = x[i * 32]  # strided-access

    check(pick, ROWS, floats(3200), floats(100))


def test_gathers():
    @cuda.jit
    def gather(x, table, places, starts, out):
        i = cuda.grid(1)
        out[i] = x[places[i]]  # scattered-access
        out[i] += x[i * i % x.size]  # scattered-access
        out[i] += table[places[i] % table.size]
        out[i] += x[starts[cuda.blockIdx.x] + cuda.threadIdx.x]

    size = N * N
    check(gather, FLAT, floats(size), floats(100), integers(size), integers(size), floats(size))


def test_a_gather_from_a_captured_array_is_named_only_if_that_is_large():
    small, large = (cuda.device_array((rows, 2), np.float32) for rows in (256, 1 << 14))

    @cuda.jit
    def gather(places, out):
        i = cuda.grid(1)
        out[i] = small[places[i] % 256][1]
        out[i] += large[places[i]][1]  # scattered-access

    check(gather, FLAT, integers(N * N), floats(N * N))


def test_the_advice_is_not_to_undo_kjits_own_choices():
    @cuda.jit
    def product(a, out):
        i, j = cuda.grid(2)
        for k in range(a.shape[1]):
            out[i, j] += a[i, k] * a[k, j]

    @cuda.jit
    def transpose(a, out):
        i, j = cuda.grid(2)
        if i < a.shape[0] and j < a.shape[1]:
            out[j, i] = a[i, j]

    def advice(kernel):
        report = kernel[(8, 8), (16, 16)].explain(floats(128, 128), floats(128, 128))
        return {finding.name: finding.message for finding in report.obstacles}

    assert "kjit has chosen that grid" in advice(product)["few-blocks"]
    assert "; store the array in the other order" in advice(transpose)["strided-access"]


def test_what_kjit_has_mended_is_not_named():
    @cuda.jit
    def add(a, b, out):
        i, j = cuda.grid(2)
        if i < out.shape[0] and j < out.shape[1]:
            out[i, j] = a[i, j] + b[i, j]

    @cuda.jit
    def multiply(a, b, out):
        i, j = cuda.grid(2)
        if i < out.shape[0] and j < out.shape[1]:
            for k in range(a.shape[1]):
                out[i, j] += a[i, k] * b[k, j]

    @cuda.jit
    def row_sums(a, out):
        i = cuda.grid(1)
        if i < a.shape[0]:
            total = a[i, 0]
            for j in range(1, a.shape[1]):
                total += a[i, j]
            out[i] = total

    @cuda.jit
    def count(x, bins):
        i = cuda.grid(1)
        if i < x.size:
            cuda.atomic.add(bins, x[i], 1)

    matrices = [floats(N, N) for _ in range(3)]
    found = check(add, SQUARE, *matrices, done=["threads-reordered"])
    assert "are the launch's y, x and z" in found["real-launch"].message
    check(multiply, SQUARE, *matrices, done=["element-kept", "results-tiled"])
    check(row_sums, ROWS, floats(1 << 18, 100), floats(1 << 18), done=["rows-fetched"])
    check(count, FLAT, integers(N * N), integers(256), done=["combined-atomics"])

    small = add[(2, 2), (16, 16)].explain(*(floats(32, 32) for _ in range(3)))
    assert "reorders no launch of under 4096 threads" in str(small)


def test_the_older_transformations_name_their_lines():
    @cuda.jit
    def smooth(x, out):
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = x[i]
        total = float32(0)
        for k in range(max(cuda.grid(1) - 2, 0), min(cuda.grid(1) + 3, x.size)):
            total += x[k]
        for k in range(cuda.threadIdx.x, 1024, cuda.blockDim.x):
            out[k] += total

    found = check(smooth, ROWS, *vectors(2))
    first = found["launch-facts"].line
    names = "loads-batched", "interior-split", "loop-unrolled"
    assert [found[name].line - first for name in names] == [1, 4, 6]


def test_the_line_that_forbids_a_mapping():
    @cuda.jit
    def waits(a):
        i, j = cuda.grid(2)
        a[i, j] += float32(1)  # strided-access
        cuda.syncthreads()  # mapping-forbidden

    @cuda.jit
    def prints(x):
        i = cuda.grid(1)
        if x[i] < 0:
            print(i)  # mapping-forbidden
        x[i] += float32(1)

    @cuda.jit
    def raises(x):
        i = cuda.grid(1)
        if x[i] < 0:
            raise ValueError("negative")  # mapping-forbidden
        x[i] += float32(1)

    found = check(waits, SQUARE, floats(N, N))
    assert "along y" in found["mapping-forbidden"].message
    assert "along axis 1" in found["strided-access"].message
    check(prints, FLAT, *vectors(1))
    check(raises, FLAT, *vectors(1))


@pytest.mark.parametrize("width", [32, 33])
def test_bank_conflicts(width):
    @cuda.jit
    def transpose(a, out):
        tile = cuda.shared.array((32, width), float32)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        left, top = cuda.blockIdx.x * 32, cuda.blockIdx.y * 32
        tile[y, x] = a[top + y, left + x]
        cuda.syncthreads()
        out[left + y, top + x] = tile[x, y]

    report = transpose[(N // 32, N // 32), (32, 32)].explain(floats(N, N), floats(N, N))
    assert [finding.name for finding in report.obstacles] == ["bank-conflict"] * (width == 32)


def test_float64_from_a_literal():
    @cuda.jit
    def means(a, out):
        j = cuda.grid(1)
        total = 0.0
        for i in range(a.shape[0]):
            total += a[i, j]  # promoted-to-float64
        out[0, j] = total
        out[1, j] = a[0, j] * 0.1  # promoted-to-float64
        out[2, j] = a[1, j] * 0.5
        out[3, j] = np.float64(a[2, j]) * 0.1

    args = floats(100, 1 << 18), floats(4, 1 << 18)
    check(means, ROWS, *args)
    total, product = means[ROWS].explain(*args).obstacles
    (note,) = total.notes
    assert (note.line, note.filename) == (total.line - 2, __file__)
    assert note.message == "this literal makes 'total' float64; write float32(0.0)"
    assert not product.notes


def test_only_the_arrays_that_stay_in_local_memory():
    @cuda.jit
    def tally(x, out):
        small = cuda.local.array(4, float32)
        large = cuda.local.array(100, float32)  # local-memory
        i = cuda.grid(1)
        small[:] = large[:] = 0
        small[x[i] % 4] = large[x[i] % 100] = 1
        out[i] = small[i % 4] + large[i % 100]

    found = check(tally, FLAT, integers(N * N), floats(N * N))
    assert "400 bytes" in found["local-memory"].message


def test_a_small_array_in_local_memory_is_not_told_to_shrink():
    @cuda.jit
    def either(x, out):
        own = cuda.local.array(4, float32)  # local-memory
        i = cuda.grid(1)
        own[:] = i
        own[1] = 2
        chosen = own if x[i] else out
        out[i] = chosen[x[i] % 4]

    found = check(either, FLAT, integers(N * N), floats(N * N))
    assert "either it or another array" in found["local-memory"].message


def test_why_atomics_are_not_combined():
    @cuda.jit
    def queue(x, count, out):
        i = cuda.grid(1)
        if x[i] > 0:
            out[cuda.atomic.add(count, 0, 1)] = x[i]  # contended-atomic

    @cuda.jit
    def peeks(x, bins, out):
        i = cuda.grid(1)
        cuda.atomic.add(bins, x[i], 1)  # contended-atomic
        out[i] = bins[0]  # combining-forbidden

    @cuda.jit
    def fences(x, total):
        cuda.atomic.add(total, 0, x[cuda.grid(1)])  # contended-atomic
        cuda.threadfence()  # combining-forbidden

    @cuda.jit
    def apart(x, out):
        i = cuda.grid(1)
        x[i] = cuda.atomic.add(out, i, 1)

    @cuda.jit
    def leader(x, count):
        if (cuda.threadIdx.x % 32 == 0) & (x[cuda.grid(1)] > 0):
            x[cuda.grid(1)] = cuda.atomic.add(count, cuda.blockIdx.x, 1)

    def message(kernel, *sizes):
        return check(kernel, FLAT, *map(integers, sizes))["contended-atomic"].message

    assert re.search("32 threads .* 'count'.* result is used", message(queue, N * N, 1, N * N))
    assert re.search("the 64 elements of 'bins'.* also touches", message(peeks, N * N, 64, N * N))
    assert "could tell" in message(fences, N * N, 1)
    check(leader, FLAT, integers(N * N), integers(N * N))
    check(apart, FLAT, integers(N * N), integers(N * N))


def test_a_function_that_is_not_inlined_is_followed():
    @cuda.jit(device=True)
    def descend(x, i, depth):
        return x[i * 64] if depth == 0 else x[i * 64 + depth] + descend(x, i, depth - 1)

    @cuda.jit
    def kernel(x, depth, out):
        out[cuda.grid(1)] = descend(x, cuda.grid(1), depth)

    (finding,) = kernel[ROWS].explain(floats(N * N), 3, floats(1 << 18)).obstacles
    assert finding.name == "strided-access"
    assert finding.line == descend.py_func.__code__.co_firstlineno + 2
