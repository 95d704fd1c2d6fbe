"""Indices, slices and the other views."""

import itertools

import numpy as np
import pytest
from oracle import agrees

EXTREMES = [-(2**63), -(2**31) - 1, 2**32 + 1, 2**63 - 1]
ORDERS = pytest.mark.parametrize("order", "CF")


def test_every_slice_of_short_arrays(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def list_of(log, view):
            put(log, -len(view))
            for x in view:
                put(log, x)

        @cuda.jit
        def k(log, whole, bounds, steps):
            for length in range(len(whole) + 1):
                a = whole[:length]
                for step in steps:
                    list_of(log, a[::step])
                    for i in bounds:
                        list_of(log, a[i::step])
                        list_of(log, a[:i:step])
                        for j in bounds:
                            list_of(log, a[i:j:step])
    """
    bounds, steps = [*range(-6, 7), *EXTREMES], [1, -1, 2, -2, 3, -5, *EXTREMES]
    agrees(kjit, opt, source, np.arange(1, 6), np.array(bounds), np.array(steps))


def test_constant_bounds_and_steps(kjit, opt):
    source = "@cuda.jit\ndef k(log, whole, i):\n    for n in range(len(whole) + 1):\n"
    source += "        a = whole[:n]\n"
    bounds = ["", "1", "-2", "i"]
    for start, stop, step in itertools.product(bounds, bounds, ["", "-1", "2"]):
        source += f"        v = a[{start}:{stop}:{step}]\n"
        source += "        put(log, v[0] * 100 + v[-1] * 10 + len(v) if len(v) else 0)\n"
    agrees(kjit, opt, source, np.arange(1, 6), 3)


def test_indices_of_every_integer_type(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a, n, huge):
            put(log, a[int8(-n)] + a[uint8(n + 197)] + a[int32(-n)] + a[uint64(n)] + a[-1])
            put(log, len(a[huge:]) + len(a[:huge]) + len(a[uint8(n + 197) : int8(-n)]))
    """
    agrees(kjit, opt, source, np.arange(250), 3, np.uint64(2**64 - 1))


@ORDERS
def test_views_of_three_axes(kjit, opt, order):
    views = """
        a; a[i]; a[-i, i]; a[:, i]; a[..., -i]; a[i, ..., i]; a[i:, :-i, ::2]; a[::-1, i, i:];
        a.T; a.T[i]; a.T[..., i]; a.T[:, :, i:]; a[i].T; a[i:][:, ::-1].T[i:]; a[i, None];
        a[i, i, :, None]; a[None, i, ..., i, None]; a[i, i, i, ...]; a[()]; a[3:1]; a[:, 9:, i];
        a[slice(i, None), slice(i)]; a[(i, i)]
    """
    source = "@cuda.jit\ndef k(log, a, i):\n"
    source += "".join(f"    show(log, {view.strip()})\n" for view in views.split(";"))
    agrees(kjit, opt, source, np.arange(24, dtype=np.int16).reshape(2, 3, 4).copy(order), 1)


@ORDERS
def test_attributes(kjit, opt, order):
    source = """
        @cuda.jit
        def k(log, m):
            w = m[1:][::-1, ::-2]
            for stride in m.strides + w.strides + m.T.strides + m[1].strides + m[:, 1].strides:
                put(log, stride)
            for value in (w[0, 0] + 0, w[-1, -1] + 0, w.size, w.nbytes, w.ndim, len(w)):
                put(log, value)
    """
    agrees(kjit, opt, source, np.arange(12, dtype=np.int32).reshape(3, 4).copy(order))


def test_views_share_memory_and_allocate_nothing(kjit, opt):
    source = """
        @cuda.jit
        def k(log, m, cell, none):
            m[1:][::-1][0, 1] = -1
            m.T[2][::2] = -2
            m[2:2] = 99
            view = m[0] if cell[()] else m[:, 0]
            view[-1] = -3
            cell[...] = 8
            show(log, cell)
            show(log, none[::-1])
    """
    args = np.arange(16).reshape(4, 4), np.array(0), np.zeros((0, 3))
    assert agrees(kjit, opt, source, *args).allocations == 0


@ORDERS
def test_assignment_broadcasts_and_casts(kjit, opt, order):
    source = """
        @cuda.jit
        def k(log, m, row):
            m[:, 2] = m[:, 0]
            m[:, 1] += 100
            m[0, :2] = (7, 8)
            m[2, ::-1] = row
            show(log, m)
            m[:] = row
            show(log, m)
            m[1:] = row[1:, None]
            m[0] = row[None, None, ::-1]
            show(log, m)
            m[:2] = row[:1]
            m[2, 2] = row[1, ...]
            m[:, 0].fill(5)
    """
    agrees(kjit, opt, source, np.arange(9).reshape(3, 3).copy(order), np.array([-1.5, 2.9, -3.0]))


def test_overlapping_assignment_reads_first(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def copy(to, source):
            to[:] = source

        @cuda.jit
        def k(log, m):
            m[0, 1:] = m[0, :-1]
            m[1, :-2] = m[1, 2:]
            m[2, :] = m[2, ::-1]
            m[3, 1:] += m[3, :-1]
            m[4] -= m[4, :1]
            copy(m[5, 1:], m[5, :-1])
            show(log, m)
            m[:] = m.T
            m += m.T * 2
            m[:] = m[1] - m
            own = cuda.local.array(6, np.int64)
            own[:] = m[0]
            own[::-1] = own
            show(log, own)
    """
    agrees(kjit, opt, source, np.arange(36).reshape(6, 6) ** 2)


def test_one_array_passed_twice(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a, b):
            before = b[0]
            a[0] = 50
            put(log, before + b[0])
            a[1:] = b[:-1]
            for i in range(1, len(a)):
                a[i] += b[i - 1]
    """
    both = np.arange(1, 40)
    agrees(kjit, opt, source, both, both)
