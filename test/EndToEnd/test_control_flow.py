"""Branches, loops, and what they do to variables."""

import itertools

import numpy as np
from oracle import agrees

LOWEST, HIGHEST = -(2**63), 2**63 - 1


def test_ranges(kjit, opt):
    source = """
        @cuda.jit
        def k(log, cases):
            for start, stop, step in cases:
                put(log, len(range(start, stop, step)))
                for i in range(start, stop, step):
                    put(log, i)
                for i in reversed(range(start, stop, step)):
                    put(log, i)
    """
    cases = list(itertools.product(range(-3, 4), range(-3, 4), (1, -1, 2, -3)))
    cases += [(HIGHEST - 5, HIGHEST, step) for step in (1, 2, 4, HIGHEST)]
    cases += [(LOWEST + 5, LOWEST, step) for step in (-1, -2, -4, LOWEST)]
    cases += [(LOWEST, HIGHEST, 2**62), (HIGHEST, LOWEST, LOWEST), (HIGHEST, LOWEST, 1)]
    agrees(kjit, opt, source, np.array(cases))


def test_narrow_and_unsigned_ranges_do_not_wrap(kjit, opt):
    source = """
        @cuda.jit
        def k(log, near, top, step, huge):
            for i in range(near, top, step):
                put(log, i)
            for i in range(near, top, 3):
                put(log, i + 10)
            for i in range(huge[0], huge[1], huge[2]):
                put(log, i % 1000 == huge[0] % 1000)
    """
    huge = np.array([2**64 - 6, 2**64 - 1, 4], np.uint64)
    agrees(kjit, opt, source, np.int32(2**31 - 6), np.int32(2**31 - 1), np.int32(4), huge)


def test_break_continue_and_else(kjit, opt):
    source = """
        @cuda.jit
        def k(log, targets):
            for target in targets:
                j = -99
                total = 0
                for j in range(10, target % 3 * 6, -3):
                    if j == target:
                        break
                    if j == 7:
                        continue
                    total += j
                    j = 1000 + j
                else:
                    total += 1000
                put(log, total)
                put(log, j)
                while total > 0:
                    total //= 7
                    if total == 1:
                        break
                else:
                    if target == 3:
                        continue
                    if target == 11:
                        return
                put(log, total)
    """
    agrees(kjit, opt, source, np.arange(14))


def test_conditions_short_circuit(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def seen(log, x):
            put(log, 100 + x)
            return x

        @cuda.jit
        def k(log, cases):
            for a, b, c in cases:
                put(log, seen(log, a) and seen(log, b) or seen(log, c))
                put(log, seen(log, a) < seen(log, b) <= seen(log, c))
                put(log, seen(log, a) if not seen(log, b) else seen(log, c))
                if not (seen(log, a) or (d := seen(log, b)) > 1) and c not in (0, 2):
                    put(log, d)
                put(log, (a, b) == (b, c))
    """
    agrees(kjit, opt, source, np.array(list(itertools.product(range(3), repeat=3))))


def test_iterators_and_unpacking(kjit, opt):
    source = """
        @cuda.jit
        def k(log, m, a):
            for i, (row, x) in enumerate(zip(m, reversed(a)), 5):
                first, _, last = row
                put(log, i * first + last * x)
            for p, q in ((1, 2), (3, a[1])):
                put(log, p - q)
            for x, y in zip(a, ()):
                put(log, x + y)
            for x, y in zip(a, (4, 5)):
                put(log, x + y)
            x, y = a[1], a[2]
            for _ in range(len(a)):
                x, y = y, x + y
            a[0], a[1] = a[1], a[0]
            t = (x, y, *m.shape) + (a[3],)
            for i in range(-len(t), len(t)):
                put(log, t[i])
            put(log, t[1:][::-1][0])
    """
    agrees(kjit, opt, source, np.arange(9).reshape(3, 3), np.arange(10, 15))


def test_types_widen_where_paths_join(kjit, opt):
    source = """
        @cuda.jit
        def k(log, signed, unsigned, single):
            for i in range(3):
                x = signed if i else unsigned
                put(log, x)
                y = signed if i else single
                put(log, y)
            a = b = c = 0
            for i in range(len(log) % 7 + 4):
                a = b
                b = c
                c = i + 0.5
                put(log, a)
            x = 1
            put(log, x << 3)
            x = 2.5
            put(log, x)
    """
    args = np.int32(-(2**24) - 1), np.uint32(2**32 - 1), np.float32(0.1)
    agrees(kjit, opt, source, *args, log=float)


def test_a_literal_joins_uint64_without_loss(kjit, opt):
    source = """
        @cuda.jit
        def k(values):
            best = 0
            for value in values:
                if value > best:
                    best = value
            values[0] = best
    """
    values = np.array([5, 2**64 - 3, 7], np.uint64)
    assert kjit.run(source, values, opt=opt).warnings == []
    assert values[0] == 2**64 - 3


def test_variables_that_only_some_paths_assign(kjit, opt):
    source = """
        @cuda.jit
        def k(out):
            t = cuda.threadIdx.x
            if t:
                x, pair, view = 7, (1.5, 2), out[t, :2]
                owned = np.ones(3)
            for i in range(t * 3):
                if i:
                    out[t, 5] += previous
                previous = i
            if t > 0:
                out[t, :5] = (x, int(pair[0] * pair[1]), len(view), len(owned), i + 0)
    """
    out = np.zeros((2, 6), np.int64)
    kjit.run(source, out, block=2, opt=opt)
    assert out.tolist() == [[0, 0, 0, 0, 0, 0], [7, 3, 2, 3, 2, 1]]


def test_branches_that_types_decide_are_not_typed(kjit, opt):
    source = """
        VERBOSE = False

        @cuda.jit(device=True)
        def first(a, scale=None):
            value = a[0] if a.ndim == 1 else a[0, 0]
            if scale is not None:
                value *= scale
            return value

        @cuda.jit
        def k(log, m):
            if VERBOSE:
                print([x for x in m])
            put(log, first(m) + first(m[1], 10))
            return
            import os
    """
    agrees(kjit, opt, source, np.arange(1, 5).reshape(2, 2))


def test_narrowing_keeps_values_beyond_32_bits(kjit, opt):
    source = """
        @cuda.jit
        def k(log, values):
            for value in values:
                x = int(value)
                if 0 <= x < 2**31:
                    put(log, x + 1)
                    put(log, x * x)
                    put(log, (x & 0xFFFF) << 16)
                    put(log, x >> (x & 63))
                if -(2**31) <= x <= 0:
                    put(log, x - 1)
                    put(log, x // -1)
                    put(log, x // 3 + x % 5)
                    put(log, abs(x))
                total = x % 2
                while total < 2**33:
                    total += 2**30
                put(log, total)
    """
    agrees(kjit, opt, source, np.array([0, 1, 32, 2**31 - 1, 2**31, -(2**31), -(2**31) - 1, -7]))


def test_grid_stride_loops(kjit, opt):
    source = """
        @cuda.jit
        def k(a):
            for i in range(cuda.grid(1), len(a), cuda.gridsize(1)):
                a[i] += i
            cuda.syncthreads()
            for i in range(len(a) - 1 - cuda.threadIdx.x, -1, -cuda.blockDim.x):
                a[i] *= 2
    """
    a = np.ones(100, np.int64)
    kjit.run(source, a, block=32, opt=opt)
    assert (a == 2 * np.arange(1, 101)).all()
