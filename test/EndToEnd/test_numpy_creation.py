"""Making, copying and joining arrays."""

import numpy as np
from oracle import agrees, showing


def test_making(kjit, opt):
    expressions = """
        np.zeros(shape=(n, 2), dtype=np.int8, order="F").strides; np.ones_like(m.T).strides
        np.full((2, n), m[0]); np.full_like(m, 2.5); np.zeros_like(m, shape=n, dtype=float)
        np.full_like(m, n, np.float32, order="F"); np.copy(m.T).strides; m.T.copy().strides
        np.arange(n); np.arange(-n); np.arange(n, -4, -2); np.arange(0.5, n, 0.75)
        np.arange(stop=n, dtype="f4"); np.arange(0.5, 4, 1.5, dtype=int); np.arange(np.int8(3))
        np.linspace(0, 1); np.linspace(n, -1, 4, endpoint=False); np.linspace(2, 5, 1)
        np.linspace(0, 1, 0); np.linspace(-2, n, 4, dtype=int); np.linspace(0, 1, n, True, True)[1]
        np.eye(n); np.eye(2, n, k=1, dtype=int, order="F"); np.identity(2, np.int8); np.tri(n, 2)
        np.tril(m); np.triu(m, 1); np.diag(m[0], -1); np.diag(m, 1)
        np.array([1, n, 2.5]); np.array([[1, 2], (n, 4)], np.int8); np.array([]); np.array(n)
        np.array([m[0], m[1, ::-1]]); np.array([True, n > 5]); np.array((m, m * 0.5))
        np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, n]); np.asarray(m, "f4"); np.array([[], []])
        m.astype(np.float32); (m / 2).astype("i1"); m.astype(bool); m.T.astype("u1").strides
    """
    m = np.arange(6, dtype="u2").reshape(2, 3)
    agrees(kjit, opt, showing("m, n", expressions), m, 3, log=float, rtol=1e-15)


def test_joining(kjit, opt):
    expressions = """
        np.concatenate((m, m[::-1])); np.concatenate([m, x[:2, None], m[:, :0]], axis=-1)
        np.concatenate((m, m), one); np.concatenate((m.T, x), axis=None)
        np.concatenate([[1], x], dtype="f8"); np.append(m, 7); np.append(m, [x], 0)
        np.stack((x, m[0])); np.stack([m, m + 1], axis=2); np.stack((m, m), one)
        np.hstack((x, 1)); np.hstack((m, m)); np.vstack((x, m)); np.column_stack((x, m.T))
        np.repeat(m, 2); m.repeat(3, axis=1); x.repeat(0); np.tile(x, (2, 2)); np.tile(m, 2)
        np.roll(m, 1); np.roll(m.T, -4, axis=0); np.roll(x[:0], 2)
    """
    args = np.arange(6, dtype="i2").reshape(2, 3), np.array([0.5, 1, 2], "f4")
    agrees(kjit, opt, showing("m, x, one", expressions), *args, 1, log=float)


def test_growing_an_array_in_a_loop(kjit, opt):
    source = """
        @cuda.jit
        def k(log, n):
            found = np.zeros(0, np.int64)
            for i in range(n):
                found = np.concatenate((found[::-1], np.arange(i)))
            show(log, found)
    """
    agrees(kjit, opt, source, 6)
