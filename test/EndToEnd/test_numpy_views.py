"""Views beyond subscripts are views exactly where NumPy's are."""

import numpy as np
from oracle import agrees, showing


def cube():
    return np.arange(24).reshape(2, 3, 4)


def test_axes_and_shapes(kjit, opt):
    expressions = """
        a.transpose(); a.transpose(1, 0, 2); a.transpose((2, 0, -2)); np.transpose(a[::-1], None)
        np.transpose(a, axes=(one, 2, 0)); a.swapaxes(0, -2); np.swapaxes(a[:, ::-2], one, 2)
        np.moveaxis(a, 0, -1); np.moveaxis(a, 2, one); np.flip(a); np.flip(a, (0, 2))
        np.flip(a[:, :0], one); np.flip(a, one); np.fliplr(a); np.flipud(a[0])
        a.reshape(4, 6); a.reshape((-1, 2, 2)); a.reshape(-one); np.reshape(a, (6, -1), order="F")
        a[:0].reshape(0, 7); a[:0].reshape(-1, 7); a[0, 0, :1].reshape(()); a.T.reshape(6, 4)
        a.ravel(); a.T.ravel(); a.ravel("F"); a[:, 1, ::-1].flatten(); a.flatten(order="F")
        a[:1].squeeze(0); np.squeeze(a[:1, :, 2:3], axis=(0, -1)); a[:, :1].squeeze(one)
        np.expand_dims(a[0], 1); np.expand_dims(a[0, ::-1, 0], (0, -1)); np.expand_dims(a[0].T, one)
        np.atleast_2d(a[0, 0]); np.atleast_1d(one); np.broadcast_to(a[0, :, :1], (2, 3, 2))
        np.broadcast_to(one, 3); a.diagonal(); a.diagonal(1, 2, 1); np.diagonal(a[0], offset=-one)
        a[0].diagonal(9); np.shape(a); np.size(a); np.size(a, 1); np.ndim(a); a[0, 0, 1:2].item()
    """
    agrees(kjit, opt, showing("a, one", expressions), cube(), 1)


def test_reshape_writes_through_exactly_when_numpys_does(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def mark(log, a, view):
            show(log, view)
            before = a.sum()
            view += 100
            put(log, a.sum() - before)

        @cuda.jit(device=True)
        def try_shapes(log, a, part):
            mark(log, a, part.ravel())
            mark(log, a, part.flatten())
            mark(log, a, np.ascontiguousarray(part))
            for i in range(1, 7):
                for j in range(1, 5):
                    if part.size % (i * j) == 0:
                        mark(log, a, part.reshape(i, j, -1))

        @cuda.jit
        def k(log, a):
            for step in (1, -1, 2):
                for stop in (0, 1, 2, 4):
                    try_shapes(log, a, a[::step, :, :stop])
                    try_shapes(log, a, a[:, :stop, ::step])
                    try_shapes(log, a, a[:stop, ::step].transpose(1, 0, 2))
            mark(log, a, a.reshape(-1))
            mark(log, a, a.T.reshape(4, 6, order="F"))
            mark(log, a, a[0, ::-1, 1].reshape(3, 1, copy=False))
            mark(log, a, a.reshape(-1, copy=True))
            mark(log, a, np.asarray(a))
            mark(log, a, np.array(a))
            mark(log, a, a.astype(np.int64, copy=False))
            mark(log, a, np.asfortranarray(a.T))
    """
    agrees(kjit, opt, source, cube())


def test_other_element_types(kjit, opt):
    source = """
        @cuda.jit
        def k(log, raw, z):
            show(log, raw.view(np.int32))
            show(log, raw[::-1, 4:].view("u2"))
            show(log, raw[1].view(np.int64).view(np.int8))
            raw[0, 4:8].view(np.float32)[0] = 1.5
            show(log, z.real)
            show(log, np.imag(z[::-1]))
            show(log, raw.imag)
            show(log, z.view(np.float32))
            z.real[:] = z.imag[::-1]
            z.imag[1] += np.real(z[0])
    """
    raw = np.arange(16, dtype="u1").reshape(2, 8)
    agrees(kjit, opt, source, raw, np.array([1 + 2j, 3 - 4j, 5j], "c8"))


def test_flat_and_index_iterators(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a, picks):
            view = a[::-1, :, 1::2]
            for x in view.flat:
                put(log, x)
            for i, x in enumerate(a.T.flat):
                put(log, i * x)
            put(log, view.flat[5] + view.flat[-1] + len(view.flat))
            flat = view.flat
            flat[3] = -1
            view.flat[-2] += 100
            show(log, view.flat[7:1:-2])
            show(log, view.flat[picks])
            view.flat[::5] = 7
            view.flat[picks] += 1000
            for i, j in np.ndindex(2, 3):
                put(log, 10 * i + j)
            for index in np.ndindex(view.shape):
                view[index] *= 2
            for _ in np.ndindex(3, 0):
                put(log, -1)
            for _ in np.ndindex():
                put(log, -2)
            for (i, j), x in np.ndenumerate(a[1].T):
                put(log, 100 * i + 10 * j + x)
            for row in a.swapaxes(0, 1):
                show(log, row)
            put(log, (7 in a) + 2 * (5 not in a))
    """
    agrees(kjit, opt, source, cube(), np.array([[0, -1], [4, 2]]))
