"""Heap arrays live as long as any view of them, and no longer. Every launch checks for leaks."""

import numpy as np
import pytest
from oracle import agrees


def test_arrays_through_loops_and_joins(kjit, opt):
    source = """
        @cuda.jit
        def k(log, given, n):
            a, b = np.full(n, 1), given
            for i in range(n):
                fresh = np.full(n, i)
                if i == 1:
                    continue
                a, b = b, (fresh if i % 2 else a)[1:]
                put(log, a.sum() * 100 + b.sum())
                if i == n - 2:
                    break
            same = other = a
            del a
            while len(same) > 1:
                same = same[1:] + same[:-1]
            show(log, same)
            show(log, other)
    """
    assert agrees(kjit, opt, source, np.arange(7), 7).allocations > 0 or opt
    assert agrees(kjit, opt, source, np.arange(40), 40).allocations > 0


def test_a_view_keeps_its_base_alive(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def parts(n):
            whole = np.full((2, n), n)
            return whole[0], whole.T[1:], np.ones(n)

        @cuda.jit(device=True)
        def either(a, b, first):
            return a[1:] if first else b

        @cuda.jit
        def k(log, n):
            row, columns, _ = parts(n)
            parts(n + 1)
            kept = either(np.full(n, 5), np.full(n, 6), n > 2)
            for i in range(4):
                litter = np.full(n * (i % 2 + 1), -1)
                put(log, litter[i % n])
            row[1] = 9
            show(log, columns)
            show(log, kept)
    """
    agrees(kjit, opt, source, 3)
    agrees(kjit, opt, source, 40)


def test_owned_and_unowned_arrays_join(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def tail(v):
            return v[1:]

        @cuda.jit
        def k(given, out):
            t = cuda.threadIdx.x
            if t == 0:
                v = given
            elif t == 1:
                v = cuda.local.array(3, np.int64)
            elif t == 2:
                v = cuda.shared.array(3, np.int64)
            else:
                v = np.empty(3, np.int64)
            v[1] = 40 + t
            out[t] = tail(v)[0]
    """
    given, out = np.zeros(3, np.int64), np.zeros(4, np.int64)
    assert kjit.run(source, given, out, block=4, opt=opt).allocations == (0 if opt else 1)
    assert (given.tolist(), out.tolist()) == ([0, 40, 0], [40, 41, 42, 43])


def test_many_threads_allocate(kjit, opt):
    source = """
        @cuda.jit
        def k(out):
            i = cuda.grid(1)
            mine = np.full(i % 9 + 400, i)
            cuda.syncthreads()
            out[i] = mine.sum()
    """
    out, i = np.zeros(512, np.int64), np.arange(512)
    assert kjit.run(source, out, grid=8, block=64, opt=opt).allocations == 512
    assert (out == i * (i % 9 + 400)).all()


@pytest.mark.parametrize("threads", [1, 5])
def test_each_way_of_failing_releases_everything(kjit, opt, threads):
    source = """
        @cuda.jit(device=True)
        def inner(held, t):
            own = held + 1
            if t == 0:
                raise KeyError("first")
            assert t != 1
            return own[:: t - 2], np.zeros(2**50 if t == 3 else 2, np.int64)

        @cuda.jit
        def k(out):
            t = cuda.threadIdx.x
            outer = np.ones(500, np.int64)
            for _ in range(2):
                outer, other = inner(outer[1:], t)
                other[t % 2] = 1
                out[t] = (outer[:1] + other).sum() + (np.ones(t) + other).sum()
    """
    result = kjit.run(source, np.zeros(5), block=threads, opt=opt, status=1)
    assert result.allocations >= threads
    assert threads > 1 or "KeyError: first" in result.error.message
