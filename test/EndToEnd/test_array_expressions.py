"""Operators, ufuncs and reductions on arrays follow NumPy."""

import itertools
import re

import numpy as np
import pytest
from oracle import agrees, showing

TYPES = ["bool", "int8", "uint8", "int32", "uint64", "float32"]


def test_result_types_of_two_arrays(kjit, opt):
    pairs = list(itertools.combinations_with_replacement(TYPES, 2))
    expressions = [f"a_{a} {symbol} a_{b}[::-1]" for a, b in pairs for symbol in "*<"]
    expressions += [f"a_{name} / a_{name}[::-1]" for name in TYPES]
    expressions += ["a_bool ** 2", "np.floor(a_int32)", "np.ceil(a_bool)", "np.rint(a_int32)"]
    source = showing(", ".join(f"a_{name}" for name in TYPES), expressions)
    agrees(kjit, opt, source, *(np.array([0, 3, -100, 127]).astype(t) for t in TYPES), log=float)


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64"])
def test_integer_operators(kjit, opt, dtype):
    symbols = "+ - // % & | ^ << >> == >=".split()
    expressions = [f"a {symbol} a[:, None]" for symbol in symbols]
    expressions += ["-a", "~a", "abs(a)", "a ** 2", "a ** (a & 3)", "np.maximum(a, a[::-1])"]
    agrees(kjit, opt, showing("a", expressions), np.array([0, 1, 5, -1, -128, 127]).astype(dtype))


def test_python_numbers_are_weak(kjit, opt):
    source = """
        @cuda.jit
        def k(log, single, small, flags, wide):
            show(log, single * 0.1)
            show(log, 2 - single)
            show(log, single / len(single))
            show(log, single * math.sqrt(2.0))
            show(log, single * wide[0])
            show(log, single == 0.1)
            show(log, small + 100)
            show(log, small * 0.5)
            show(log, small + np.int16(100))
            show(log, small < 1000)
            show(log, small > -1)
            show(log, flags + 1)
            show(log, ~flags | True)
            for i in range(small.shape[0]):
                show(log, small * i)
    """
    args = np.array([0.1, 3], "f4"), np.array([1, 200, 255], "u1"), np.array([True, False])
    agrees(kjit, opt, source, *args, np.array([0.1]), log=float)


def test_broadcasting(kjit, opt):
    expressions = ["m + row", "row[:, None] * row", "m.T - m[:, 0]", "m[:1] + m[:, :1]"]
    expressions += ["m[:, None] + m[None]", "m[:0] + row", "row[:1] + row[:0]", "cell + row"]
    args = np.arange(6).reshape(2, 3), np.array([10, 20, 30]), np.array(7)
    agrees(kjit, opt, showing("m, row, cell", expressions), *args)


def test_ufuncs(kjit, opt):
    expressions = [f"np.{name}(x)" for name in "sqrt exp log sin tanh floor rint abs".split()]
    expressions += ["np.isnan(x)", "np.isfinite(x)", "np.hypot(x, 2)", "np.arctan2(x, x[::-1])"]
    expressions += ["np.minimum(x, 1)", "np.maximum(1, x)", "x ** 1.5", "x // 2", "x % 2"]
    x = np.array([0.5, 2.5, -1.25, np.nan])
    agrees(kjit, opt, showing("x", expressions), x, log=float, rtol=1e-13)


def test_in_place_operators_keep_the_array(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a, x):
            alias = a
            alias += 100
            alias *= a
            alias //= 3
            alias[1:] ^= a[:-1]
            x /= a
            x **= 2
            alias = alias + 1
            alias -= 5
            show(log, alias)
    """
    agrees(kjit, opt, source, np.array([1, 50, 127], "i1"), np.array([1, 2, 3], "f4"))


def test_a_named_expression_keeps_its_operands(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def clear(a):
            a[:] = 0

        @cuda.jit
        def k(log, a, b):
            doubled = a * 2
            a[0] = 100
            first = doubled[0]
            shifted = b + 1
            clear(b)
            total = shifted.sum()
            later = a - 1
            for i in range(len(a)):
                a[i] = later[len(a) - 1 - i]
            changed = a + 1
            changed[1] = 0
            put(log, first + total + changed.sum())
    """
    agrees(kjit, opt, source, np.arange(4), np.arange(5))


def test_equal_expressions_in_different_blocks(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a, n):
            for _ in range(n):
                a[:] = 4
                if n > 1:
                    a[0] = 1
                    show(log, a)
                    a[:] = 4
    """
    agrees(kjit, opt, source, np.arange(3), 2)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "float32"])
def test_reductions_of_every_rank(kjit, opt, dtype):
    source = """
        @cuda.jit(device=True)
        def reduce(log, a):
            put(log, a.sum())
            put(log, np.prod(a))
            put(log, a.any())
            put(log, np.all(a))
            if a.size:
                put(log, a.min())
                put(log, np.max(a))

        @cuda.jit
        def k(log, a):
            reduce(log, a)
            reduce(log, a[1, :, ::-1])
            reduce(log, a[1, 1])
            reduce(log, a[1, 1, 1, ...])
            reduce(log, a[:, :0])
            reduce(log, a[0] > a[1])
    """
    values = np.array([0, 1, 3, 2, 100, 120, 2, 4]).reshape(2, 2, 2)
    agrees(kjit, opt, source, values.astype(dtype), log=float)


def test_reductions_go_in_index_order_and_keep_nan(kjit, opt):
    source = """
        @cuda.jit
        def k(m, odd, z, out):
            out[0] = m.sum()
            out[1] = m.T.sum()
            out[2] = odd.min()
            out[3] = odd.max()
            out[4] = (z * 1j).sum().imag
    """
    m, out = np.asfortranarray([[2**24, 1], [-(2**24), 1]], np.float32), np.zeros(5)
    kjit.run(source, m, np.array([1, np.nan, 2]), np.ones((2, 3), "c8"), out, opt=opt)
    np.testing.assert_array_equal(out, [1, 2, np.nan, np.nan, 6])


def test_creation(kjit, opt):
    expressions = ["np.zeros(n)", "np.ones((n, 2), np.int8)", "np.full((2, n), 7)", "np.zeros(())"]
    expressions += ["np.full(n, 2.5, dtype=np.int32)", "np.zeros_like(m)", "np.ones_like(m, 'f4')"]
    expressions += ["m.T.copy()", "np.empty((n, 0), bool)", "np.zeros(m.shape, m.dtype)"]
    agrees(kjit, opt, showing("m, n", expressions), np.arange(6, dtype="u2").reshape(2, 3), 3)


def test_temporaries_are_fused_away(kjit):
    source = """
        @cuda.jit
        def k(log, out, a, b):
            out[:] = a * 2 + b * b - 1
            out += a
            put(log, ((a - b) ** 2).sum())
    """
    assert (
        agrees(kjit, 3, source, np.zeros(5, int), np.arange(5), np.arange(5) * 3).allocations == 0
    )


def test_remarks_say_why_an_expression_has_storage(kjit):
    source = """
        @cuda.jit
        def k(m, v):
            written = v + 1
            written[0] = 0
            stale = v * 2
            v[0] = written.sum()
            repeated = m @ v
            v[1] = (m @ repeated).sum() + stale.sum()
            m[0] = m[:, 1]
            m[:] = m @ m
    """
    signature = "void(float32[:, ::1], float32[::1])"
    remarks = kjit("compile", kjit.write(source), "--sig", signature, "--remarks").stderr
    for line, text, name in [
        (7, "line 8 writes it", "not-fused"),
        (9, "line 10 may change its operands", "not-fused"),
        (11, "line 12 would compute its elements more than once", "not-fused"),
        (13, "tests whether its sides overlap", "may-overlap"),
        (14, "since its sides may overlap", "may-overlap"),
    ]:
        assert re.search(rf":{line}:\d+: remark: .*{text}.*\[{name}\]", remarks)


def test_overlap_is_tested_at_run_time(kjit):
    source = """
        @cuda.jit
        def k(log, a, first, step):
            a[8:12] = a[first::step][:4] * 2
    """
    for first, step, overlaps in [(4, 1, 0), (5, 1, 1), (12, 1, 0), (15, -1, 0), (14, -1, 1)]:
        assert agrees(kjit, 3, source, np.arange(16), first, step).allocations <= overlaps
