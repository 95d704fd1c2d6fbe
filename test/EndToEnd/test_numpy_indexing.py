"""Subscripts with arrays of integers and masks, and the functions that select."""

import numpy as np
from oracle import agrees, showing


def cube():
    return (np.arange(24) * 7 % 11 - 4).reshape(2, 3, 4)


def test_reading(kjit, opt):
    expressions = """
        a[i]; a[:, i]; a[..., i]; a[i, i]; a[i, :, i]; a[0, :, i]; a[:, i, -1]; a[None, i, 0]
        a[i[:, None], i, 1:3]; a[i, ..., i]; a[:, i, ..., i]; a[1, ::-1][i]; a[0, 0][i[:0]]
        a[[1, 0]]; a[0, [0, 2], [1, -1]]; a[0, 0][[]]; a[0, 0][[[0, 1], [3, 2]]]; a[u, u]
        a[a > 0]; a[a > 99]; a[a[..., 0] > 0]; a[:, a[0] < 0]; a[0][[True, False, True], 1:]
        a[a[:, 0, 0] > -9, :, i[:2]]; a.T[a.T % 2 == 0]; a[i[0, ...], 0, 0]
        np.take(a, i); a[0].take([[0], [2]], axis=1); np.take(a, 5)
        np.take_along_axis(a, a.argsort(axis=1, kind="stable")[:, :2], 1)
        np.nonzero(a); a[0, ::-1, 0].nonzero()[0]; np.where(a[0] > 0)[1]; np.flatnonzero(a.T)
        np.argwhere(a > 4); np.argwhere(a > 99)
    """
    args = cube(), np.array([1, -2, 0], "i4"), np.array([1, 0], "u8")
    agrees(kjit, opt, showing("a, i, u", expressions), *args)


def test_writing_reads_everything_first(kjit, opt):
    statements = """
        a[a < 0] = 0
        a[a[..., 0] > 2] = -3
        a[a[::-1] > 3] = 9
        a[a > 5] += 10
        a[a > 5] = a[a > 5][::-1] * 2
        a[:, a[0, :, 0] > 0] = (1, 2, 3, 4)
        a[0, i] = a[0, ::-1]
        a[1, 1, i] += 5
        a[i, :, i] = [[1], [2], [3]]
        a[[0, 0], 0, 0] += 1
        a[0, 0, [0, 0]] = 7.9, 8.9
        a[0, :2, :2] = [[1, 2], [3, 4]]
        a[1, 1, p] = a[1, 1]
        p[p] = (10, 11, 12, 13)
        np.copyto(a[0], a[1, ::-1], where=a[0] > 2)
        np.fill_diagonal(a[1], -7)
    """.strip().splitlines()
    body = "".join(f"    {line.strip()}\n    show(log, a)\n" for line in statements)
    source = f"@cuda.jit\ndef k(log, a, i, p):\n{body}"
    agrees(kjit, opt, source, cube(), np.array([1, -2, 0]), np.array([2, 0, 3, 1]))


def test_a_mask_leaves_other_threads_elements_alone(kjit, opt):
    source = """
        @cuda.jit
        def k(a, owner):
            me = cuda.grid(1)
            a[owner == me] = me + 1
    """
    a, owner = np.zeros(512, int), np.arange(512) % 64
    result = kjit.run(source, a, owner, grid=32, block=2, opt=opt)
    np.testing.assert_array_equal(a, owner + 1)
    assert opt == 0 or result.allocations == 0


def test_choosing(kjit, opt):
    expressions = """
        np.where(x > 0, x, 0); np.where(m[:, None], x, m[::-1, None]); np.where(x, 1, 2.5)
        np.clip(x, -1, 1); x.clip(None, x[::-1]); np.clip(m, -5, 300); m.clip(min=1.5)
        np.clip(x[0], 0, 0.25); np.clip(m, 9, 2); np.diff(x); np.diff(m, 2); np.diff(m > 1)
        np.diff(np.outer(m, m), axis=0); np.diff(m[:0]); np.isclose(x, x + 1e-7)
        np.isclose(x, x, equal_nan=True); np.allclose(m, m + 1, atol=1); np.allclose(x, x)
        np.array_equal(x, x); np.array_equal(x, x, True); np.array_equal(m, m[:2])
    """
    x = np.array([0.5, -2.5, np.nan, np.inf, 0], "f4")
    agrees(kjit, opt, showing("x, m", expressions), x, np.array([0, 200, 3], "u1"), log=float)
