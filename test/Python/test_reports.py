"""Faults that users of other GPU compilers have reported, each as a small kernel.

Each stands for its whole kind. Expected values are Python's and NumPy's.
"""

import numpy as np
from pytest import fixture, mark, raises

from kjit import cuda


@fixture(autouse=True, params=[0, 3], ids=["O0", "O3"])
def nothing_leaks_at_either_level(request, monkeypatch):
    monkeypatch.setattr(cuda.config, "OPT", request.param)
    yield
    assert cuda.heap.bytes_in_use() == 0


def test_negative_steps_and_bounds():
    @cuda.jit
    def gather(seq, lo, hi, step, out):
        part = seq[lo:hi:step]
        out[0] = len(part)
        for j in range(len(part)):
            out[1 + j] = part[j]

    seq = np.array([10, 11, 12, 13, 14, 15, 16])
    for bounds, want in [
        ((5, 0, -2), [15, 13, 11]),
        ((-1, -100, -3), [16, 13, 10]),
        ((100, -3, -1), [16, 15]),
        ((-100, 100, 4), [10, 14]),
    ]:
        out = np.zeros(8, np.int64)
        gather[1, 1](seq, *bounds, out)
        assert out[0] == len(want) and out[1 : 1 + len(want)].tolist() == want
    with raises(ValueError):
        gather[1, 1](seq, 0, 3, 0, out)

    @cuda.jit
    def corners(m, out):
        w = m[1:][::-1, ::-2]  # [[11, 9], [7, 5]]
        out[0] = w[0, 0]
        out[1] = w[-1, -1]
        out[2] = w.strides[0]
        out[3] = w.strides[1]

    out = np.zeros(4, np.int64)
    corners[1, 1](np.arange(12, dtype=np.int32).reshape(3, 4), out)
    assert out.tolist() == [11, 5, -16, -8]


def test_empty_arrays_and_slices():
    @cuda.jit
    def hollow(seq, none, out):
        out[0] = len(seq[3:1])
        out[1] = len(seq[9:])
        out[2] = len(seq[1:3:-1])
        out[3] = len(none[::-1])
        seq[2:2] = 99

    seq, out = np.array([1, 2, 3, 4]), np.full(4, -1)
    hollow[1, 1](seq, np.empty(0, np.int64), out)
    assert out.tolist() == [0, 0, 0, 0] and seq.tolist() == [1, 2, 3, 4]


def test_slice_assignment():
    @cuda.jit
    def paint(m, row):
        m[:, 2] = m[:, 0]
        m[:, 1] += 100
        m[0, :2] = (7, 8)
        m[2, ::-1] = row

    m = np.arange(9).reshape(3, 3)
    paint[1, 1](m, np.array([-1, -2, -3]))
    assert m.tolist() == [[7, 8, 0], [3, 104, 3], [-3, -2, -1]]
    with raises(ValueError):
        paint[1, 1](m, np.array([1, 2]))


def test_overlapping_assignment():
    @cuda.jit
    def shove(m):
        m[0, 1:] = m[0, :-1]
        m[1, 3:] = m[1, 2:-1]
        m[2, :] = m[2, ::-1]  # no copy direction is safe
        m[3, 1:] += m[3, :-1]  # must not turn into a running sum

    m = np.tile(np.array([1, 2, 3, 4, 5, 6]), (4, 1))
    shove[1, 1](m)
    assert m.tolist() == [
        [1, 1, 2, 3, 4, 5],
        [1, 2, 3, 3, 4, 5],
        [6, 5, 4, 3, 2, 1],
        [1, 3, 5, 7, 9, 11],
    ]


def test_device_function_returns_a_view():
    @cuda.jit(device=True)
    def lane(buf, which):
        return buf[which::3]

    @cuda.jit
    def stamp(buf):
        lane(buf, 1)[-1] = 5
        lane(lane(buf, 0), 1)[0] = 6

    buf = np.zeros(8, np.int32)
    stamp[1, 1](buf)
    assert buf.tolist() == [0, 0, 0, 6, 0, 0, 0, 5]


def test_slices_of_dynamic_shared_memory():
    @cuda.jit
    def halves(out):
        fixed = cuda.shared.array(2, np.int32)
        pool = cuda.shared.array(0, np.int32)
        front, back = pool[:3], pool[-3:]
        t = cuda.threadIdx.x
        if t == 0:
            fixed[0] = 77
        front[t] = 10 + t
        back[t] = 20 + t
        cuda.syncthreads()
        out[t] = front[2 - t] + back[t]
        if t == 0:
            out[3] = pool.size
            out[4] = fixed[0]

    out = np.zeros(5, np.int32)
    halves[1, 3, 0, 24](out)
    assert out.tolist() == [32, 32, 32, 6, 77]


@mark.slow
def test_indices_past_two_to_the_31():
    @cuda.jit
    def last_id(out):  # needs no large array
        if cuda.blockIdx.x == cuda.gridDim.x - 1 and cuda.threadIdx.x == 255:
            out[0] = cuda.grid(1)
            out[1] = cuda.gridsize(1)

    out = np.zeros(2, np.int64)
    last_id[2**23 + 1, 256](out)
    assert out.tolist() == [2147483903, 2147483904]

    @cuda.jit
    def far_end(big, out):  # needs 2 GiB
        big[2**31 :][3] = 9
        out[0] = big[::-1][4]
        out[1] = len(big[1:])

    far_end[1, 1](np.zeros(2**31 + 8, np.uint8), out)
    assert out.tolist() == [9, 2147483655]


def test_owned_and_unowned_arrays_join():
    @cuda.jit(device=True)
    def tail(v):
        return v[1:]

    @cuda.jit
    def either(given, out):
        t = cuda.threadIdx.x
        if t == 0:
            v = given
        elif t == 1:
            v = cuda.local.array(3, np.int64)
        else:
            v = np.empty(3, np.int64)
        v[1] = 40 + t
        out[t] = tail(v)[0]

    out = np.zeros(3, np.int64)
    either[1, 3](np.zeros(3, np.int64), out)
    assert out.tolist() == [40, 41, 42]


def test_captured_array_is_not_allocated():
    WEIGHTS = np.array([3, 5, 7], np.int32)

    @cuda.jit
    def weigh(out):
        g = cuda.grid(1)
        if g < out.size:
            out[g] = g * WEIGHTS[g % 3]

    out = np.zeros(5, np.int32)
    weigh[2, 4](out)
    assert out.tolist() == [0, 5, 14, 9, 20]


def test_failed_allocation_is_reported():
    @cuda.jit
    def scratch(n, pick, out):
        work = np.zeros(n, np.int64)
        work[pick] = n
        out[0] = work[-1] + work[0] + work.size

    out = np.zeros(1, np.int64)
    with raises(MemoryError):
        scratch[1, 1](2**50, 0, out)
    with raises(ValueError):
        scratch[1, 1](-1, 0, out)
    scratch[1, 1](6, 5, out)  # still usable
    assert out[0] == 12


def test_raise_is_reported():
    @cuda.jit(device=True)
    def vetted(x):
        if x < 0:
            raise ValueError("negative")
        return x

    @cuda.jit
    def guarded(x, out):
        held = np.full(3, 2, np.int64)
        out[0] = vetted(x) * held[1]

    out = np.zeros(1, np.int64)
    guarded[1, 1](21, out)
    with raises(ValueError):
        guarded[1, 1](-1, out)
    assert out[0] == 42


def test_signedness_is_kept():
    @cuda.jit
    def signs(u8, i8, u64, i64, out, real):
        out[0] = u8[0] > i8[0]
        out[1] = u64[0] > i64[0]
        out[2] = u64[1] == i64[1]  # differ by 1; equal if compared as float64
        out[3] = i8[0]
        out[4] = u8[0] >> 1
        out[5] = i8[0] >> 1
        out[6] = int(u8[0] > 0)
        real[0] = u8[0]

    out, real = np.zeros(7, np.int64), np.zeros(1)
    signs[1, 1](
        np.array([250], np.uint8),
        np.array([-5], np.int8),
        np.array([2**63, 2**53 + 1], np.uint64),
        np.array([-1, 2**53], np.int64),
        out,
        real,
    )
    assert out.tolist() == [1, 1, 0, -5, 125, -3, 1] and real[0] == 250.0


def test_numpy_promotion_keeps_float32():
    @cuda.jit(promotion="numpy")
    def narrow(x, out):
        out[0] = (x[0] + 1.0) - x[0]  # 1.0 if done in float64
        out[1] = (x[0] + 1) - x[0]
        out[2] = 1 if x[1] == 0.1 else 0

    out = np.full(3, -1, np.float32)
    narrow[1, 1](np.array([2.0**24, 0.1], np.float32), out)
    assert out.tolist() == [0.0, 0.0, 1.0]


def test_floor_division():
    @cuda.jit
    def split(num, den, quo, rem):
        for j in range(num.size):
            quo[j] = num[j] // den[j]
            rem[j] = num[j] % den[j]

    num = np.array([-9, 9, -9, -8, 5, -(2**31)], np.int32)
    den = np.array([4, -4, -4, 4, 0, -1], np.int32)
    quo, rem = np.ones(6, np.int32), np.ones(6, np.int32)
    split[1, 1](num, den, quo, rem)
    assert quo.tolist() == [-3, -3, 2, -2, 0, -(2**31)] and rem.tolist() == [3, -3, -1, 0, 0, 0]


def test_continue_with_a_barrier_in_the_loop_test():
    @cuda.jit
    def drain(stock, laps):
        t = cuda.threadIdx.x
        while cuda.syncthreads_or(stock[t] > 0):
            laps[t] += 1
            if stock[t] == 0:
                continue
            stock[t] -= 1

    stock, laps = np.array([0, 3, 1, 2]), np.zeros(4, np.int64)
    drain[1, 4](stock, laps)
    assert stock.tolist() == [0, 0, 0, 0] and laps.tolist() == [3, 3, 3, 3]


def test_descending_ranges_break_and_else():
    @cuda.jit
    def hunt(first, stop, step, target, out):
        j = -99
        total = 0
        for j in range(first, stop, step):
            if j == target:
                break
            if j == 7:
                continue
            total += j
        else:
            total += 1000
        out[0] = total
        out[1] = j

    for args, want in [
        ((10, 0, -3, 4), [10, 4]),
        ((10, 0, -3, 5), [1015, 1]),
        ((0, 10, -3, 5), [1000, -99]),
    ]:
        out = np.zeros(2, np.int64)
        hunt[1, 1](*args, out)
        assert out.tolist() == want
