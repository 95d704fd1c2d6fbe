"""Reductions along axes, products, and sorting."""

import re

import numpy as np
import pytest
from oracle import agrees, showing

NAN = np.nan


def test_axes(kjit, opt):
    expressions = """
        a.sum(0); a.sum(axis=-1, keepdims=True); np.sum(a, (2, 0)); a.sum(one); a.sum(())
        a.sum(keepdims=True); a[:, :0].sum(1); a.sum(dtype=np.int8); a.sum(1, initial=5)
        np.prod(a[::-1], 2); a.min(1); np.amax(a, (0, 1), keepdims=True); a[:0].max(1)
        a[:0].max(initial=3); a.argmin(); a.T.argmax(); a.argmax(one); a.argmin(2, keepdims=True)
        (a > 90).any(1); np.all(a, 0); np.count_nonzero(a % 3, axis=2); np.ptp(a, 1); np.ptp(a)
        a.mean(1); a.var(axis=(0, 2), ddof=1); a.std(); np.average(a, 1, a[0, :, 1])
        np.average(a, weights=abs(a)); a.cumsum(); a.T.cumsum(); np.cumsum(a, one)
        a[:, ::-1].cumprod(-1); a[:0].cumsum(1); np.sum((1, 2.5)); np.trace(a, 1, 1, 2)
        (a - a.max(2, keepdims=True)).sum(1).max(0)
    """
    a = (np.arange(24) * 37 % 201 - 100).astype("i1").reshape(2, 3, 4)
    agrees(kjit, opt, showing("a, one", expressions), a, 1, log=float, rtol=1e-14)


def test_nan(kjit, opt):
    names = "sum prod min max mean var std median cumsum cumprod".split()
    expressions = [f"np.{nan}{name}(x, axis=1)" for name in names for nan in ("", "nan")]
    expressions += ["x.argmin(1)", "x.argmax(1)", "np.nanargmin(x[:3], 1)", "np.nanargmax(x)"]
    expressions += ["np.nanvar(x, 1, ddof=2)", "x[:, :0].mean(1)", "np.median(x[:, :0], 1)"]
    expressions += ["np.sort(x)", "np.unique(x)", "np.nanpercentile(x, 30.0, axis=1)"]
    x = np.array([[1, -2, 4, 4], [3, NAN, 0.5, NAN], [NAN, np.inf, 2, -1], [NAN] * 4])
    agrees(kjit, opt, showing("x", expressions), x, log=float, rtol=1e-14)


def test_terms_that_are_constants(kjit, opt):
    # Integers are never NaN, and a number has only one position.
    expressions = """
        np.nanmean(a); np.nanmean(a > 0, 0); np.nanvar(a, 1); np.nanstd(a[:, ::-2], 1, ddof=1)
        np.argmin(a[0, 1]); np.nanargmax(a[0, 1] / 2); np.nanmean(3)
    """
    a = np.array([[3, -7, 5], [0, 2, 9]], "i2")
    agrees(kjit, opt, showing("a", expressions), a, log=float, rtol=1e-14)


def test_times_and_halves(kjit, opt):
    source = """
        @cuda.jit
        def k(spans, out, halves):
            out[:4] = spans[1:].sum(), spans[1:].max(), spans.min(), np.nanmin(spans)
            out[4:] = np.sort(spans) + np.zeros_like(spans)
            halves[0] = halves.sum()
            halves[1] = halves[2:] @ halves[2:]
    """
    spans, out = np.array(["NaT", 5, -2], "m8[s]"), np.zeros(7, "m8[s]")
    halves = np.ones(4098, "f2")
    kjit.run(source, spans, out, halves, opt=opt)
    np.testing.assert_array_equal(out, np.array([3, 5, "NaT", -2, -2, 5, "NaT"], "m8[s]"))
    assert halves[:2].tolist() == [4096, 4096]


def test_float32_statistics_have_numba_cudas_type_only_where_it_compiles_them(kjit):
    names = ["mean", "var", "std", "median", "nanmean", "nanstd"]
    line = "    sizes[{0}] = np.asarray(np.{1}(x)).itemsize, np.asarray(np.{1}(x, 0)).itemsize\n"
    body = "".join(line.format(*case) for case in enumerate(names))
    sizes = np.zeros((len(names), 2), int)
    kjit.run(f"@cuda.jit\ndef k(x, sizes):\n{body}", np.ones(3, "f4"), sizes, opt=0)
    assert sizes.tolist() == [[8, 4]] * len(names)


def test_products(kjit, opt):
    expressions = """
        v @ v; m @ v; v[:2] @ m; m @ m.T; m[:, :0] @ v[:0]; s @ m.T; m @ s.swapaxes(1, 2)
        s[:1] @ s.swapaxes(1, 2); v[:2] @ s; np.matmul(s, v); v.dot(v[::-1]); np.dot(m, 2)
        np.dot(v[:2], s); np.inner(m, m); np.outer(v, m); np.vdot(m, m); (v > 0) @ (v < 0)
        np.cross(v, m); np.cross(m[:, None], s[0]); np.cross(v, (0, 0, 1)); np.dot(s, m.T)
        (m @ m.T) @ (m @ v); np.vdot(v * 1j, v + 1j).imag; np.var(v * 1j + v[::-1], axis=0)
        np.linalg.norm(v); np.linalg.norm(s); np.linalg.norm(m, axis=1, keepdims=True)
        np.linalg.norm(v, 1); np.linalg.norm(v, np.inf); np.linalg.norm(v, -np.inf)
        np.linalg.norm(v, 0); np.linalg.norm(v, 3); np.linalg.norm(m, "fro"); np.linalg.norm(m, 1)
        np.linalg.norm(s, -np.inf, (2, 1)); np.linalg.norm(m * (1 + 1j))
    """
    args = np.array([100, -2, 3], "i1"), np.array([[1, 0, -2], [0.5, 4, 3]], "f4")
    stack = np.arange(12).reshape(2, 2, 3)
    agrees(kjit, opt, showing("v, m, s", expressions), *args, stack, log=float, rtol=1e-6)


def test_outputs_may_overlap_the_operands(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a, m, x):
            np.add(a[:-1], a[1:], a[1:])
            show(log, np.multiply(a, 2, out=a))
            np.negative(a[::-1], out=(a,), where=a > 9)
            np.sqrt(4.0, x)
            np.maximum(a[:3], 7, out=m)
            np.divide(a, 3, out=a, casting="unsafe")
            np.divmod(a[:3], (1, 2, 3), m[0], m[1])
            m.sum(axis=0, out=m[1])
            m @= m
            np.dot(m, m[0], out=m[0])
            m[:] = m.T + m
            a.cumsum(out=a[::-1])
            np.clip(a, 3, 20, a)
    """
    agrees(kjit, opt, source, np.arange(6), np.zeros((3, 3), int), np.zeros(2, "f4"))


def test_sorting_at_every_length(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a):
            for n in (0, 1, 2, 3, 15, 16, 17, 18, 31, 32, 33, 1000):
                part = a[:n][::-1]
                show(log, np.sort(part))
                show(log, part.argsort(kind="stable"))
                put(log, np.median(part[1:]))
                put(log, np.nanmedian(part))
                show(log, np.searchsorted(np.sort(part), a[:9]))
                put(log, np.sort(part).searchsorted(3, side="right"))
            a[::-3].sort()
    """
    a = np.random.default_rng(0).integers(-20, 20, 1000).astype(float)
    a[[2, 15, 500]] = NAN
    agrees(kjit, opt, source, a, log=float)


def test_sorting_along_axes(kjit, opt):
    expressions = """
        np.sort(a, 0); np.sort(a, axis=one); np.sort(a, axis=None); np.argsort(a, 1, stable=True)
        np.sort(a > 0); np.median(a, one); np.median(a, keepdims=True); np.unique(a)
        np.median(a, 0, keepdims=True); np.quantile(a, 0.3); np.percentile(a, (0, 45, 100), axis=2)
        np.partition(a, 1)[..., 1]; np.searchsorted(a[0, 0], 0.5, sorter=np.argsort(a[0, 0]))
    """
    a = (np.arange(24) * 7 % 11 - 4).astype("i2").reshape(2, 3, 4)
    agrees(kjit, opt, showing("a, one", expressions), a, 1, log=float, rtol=1e-14)


def test_sorts_put_nat_last_and_keep_the_extremes_in_order(kjit, opt):
    source = """
        @cuda.jit
        def k(spans, order):
            order[:] = spans.argsort()
            spans.sort()
    """
    for length in (7, 40):
        counts = np.resize([2**63 - 1, -(2**63), 0, 1 - 2**63, -1], length)
        spans, order = counts.astype("m8[s]"), np.zeros(length, int)
        expected = np.sort(spans), np.argsort(spans, kind="stable")
        kjit.run(source, spans, order, opt=opt)
        np.testing.assert_array_equal(spans, expected[0])
        np.testing.assert_array_equal(order, expected[1])


def test_an_expression_is_not_read_past_a_sort_of_its_operand(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a):
            before = a * 2
            a.sort(0)
            show(log, before.cumsum(1))
            show(log, np.argsort(-a, 0, stable=True))
    """
    agrees(kjit, opt, source, np.arange(60).reshape(20, 3) * 7 % 11)


@pytest.mark.parametrize(
    "statement",
    [
        "out[i, 0] = np.linalg.norm(a[i] - b[j]) + a[i] @ b[j] + np.var(a[i] * 2)",
        "d = np.cross(a[i] - b[j], b[i]); out[i, 0] = d @ d / abs(d).max()",
        "d = a[i] - b[j]; out[i, 0] = (d[:, None] * d).T[1:].sum() + np.argmin(d[::-1])",
        "r = a @ b[j]; out[i, 0] = np.maximum(r, 0).mean()",
        "r = a @ b[j]; out[i, 0] = r @ r",
        "e = np.exp(a[i] - a[i].max()); out[i, 0] = (e / e.sum())[j]",
        "out[:] = out * 2 + np.arange(i * j).reshape(i, j); out[out < 0] = 0",
    ],
)
def test_expressions_leave_no_storage(kjit, statement):
    source = f"@cuda.jit\ndef k(a, b, out, i, j):\n    {statement}\n"
    matrix = "float32[:, ::1]"
    signature = f"void({matrix}, {matrix}, {matrix}, int64, int64)"
    result = kjit("compile", kjit.write(source), "--sig", signature, "--remarks")
    assert not re.search(r"\[(not-fused|may-overlap|.*heap)\]", result.stderr)
    assert not re.search(r"\.local|malloc", result.stdout)


def test_a_copy_of_a_window_stays_off_the_heap(kjit):
    source = """
        @cuda.jit
        def k(log, x):
            for i in range(-len(x) - 9, len(x) + 9):
                put(log, np.median(x[i - 2 : i + 3]))
    """
    agrees(kjit, 3, source, np.arange(7.0) * 3 % 5, log=float)
    path, signature = kjit.folder / "kernel.py", "void(float64[::1], float64[::1])"
    remarks = kjit("compile", path, "--kernel", "k", "--sig", signature, "--remarks").stderr
    assert "on-stack" in remarks
    assert "heap" not in remarks.replace(str(path), "")
