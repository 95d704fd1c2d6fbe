"""`cuda.libdevice`, against values worked out in Python."""

import itertools
import math
from fractions import Fraction
from statistics import NormalDist

import numpy as np
import pytest

MODES = ["rn", "rz", "ru", "rd"]


def evaluate(kjit, calls, dtype, *columns):
    """A row for each of `calls`, which reads like "fmax(x, y)", over the columns x, y and z."""
    source = "from numba import cuda\n@cuda.jit\ndef k(out, xs, ys, zs):\n    i = cuda.grid(1)\n"
    source += "    x, y, z = xs[i], ys[i], zs[i]\n"
    source += "".join(f"    out[{n}, i] = cuda.libdevice.{call}\n" for n, call in enumerate(calls))
    out = np.zeros((len(calls), len(columns[0])), dtype)
    kjit.run(source, out, *(columns * 3)[:3], grid=out.shape[1])
    return dict(zip(calls, out, strict=True))


def rounded(exact, dtype, mode):
    real = np.dtype(dtype).type
    nearby = real(float(exact))
    candidates = [np.nextafter(nearby, real(-np.inf)), nearby, np.nextafter(nearby, real(np.inf))]
    below = max(x for x in candidates if Fraction(float(x)) <= exact)
    above = min(x for x in candidates if Fraction(float(x)) >= exact)

    def distance(x):
        return abs(Fraction(float(x)) - exact), int(x.view(f"u{x.itemsize}")) & 1

    nearest = min(below, above, key=distance)
    return {"rn": nearest, "rd": below, "ru": above, "rz": below if exact > 0 else above}[mode]


@pytest.mark.parametrize(("dtype", "p", "fma"), [("f4", "f", "fmaf"), ("f8", "d", "fma")])
def test_directed_arithmetic(kjit, dtype, p, fma):
    operations = {
        f"{p}add_%s(x, y)": lambda x, y, z: x + y,
        f"{p}mul_%s(x, y)": lambda x, y, z: x * y,
        f"{p}div_%s(x, y)": lambda x, y, z: x / y,
        f"{p}rcp_%s(x)": lambda x, y, z: 1 / x,
        f"{p}sqrt_%s(abs(x))": lambda x, y, z: Fraction(math.isqrt(int(abs(x) * 4**200)), 2**200),
        f"{fma}_%s(x, y, z)": lambda x, y, z: x * y + z,
    } | ({"fsub_%s(x, y)": lambda x, y, z: x - y} if p == "f" else {})
    columns = (np.random.default_rng(1).normal(size=(3, 24)) ** 5).astype(dtype)
    calls = {call % mode: (exact, mode) for call, exact in operations.items() for mode in MODES}
    for call, row in evaluate(kjit, calls, dtype, *columns).items():
        exact, mode = calls[call]
        expected = [rounded(exact(*map(Fraction, xyz)), dtype, mode) for xyz in columns.T.tolist()]
        assert row.tolist() == expected, call


INTEGERS = {"int": "i4", "uint": "u4", "ll": "i8", "ull": "u8"}


def test_directed_casts_to_floats(kjit):
    x = np.array([0, 1, -1, 2**24 + 1, 2**24 + 3, 2**53 + 1, -(2**53) - 3, 2**62 + 2**38 + 1])
    calls = {
        f"{name}2{to}_{mode}(x)": (INTEGERS[name], dtype, mode)
        for name, (to, dtype), mode in itertools.product(
            INTEGERS, [("float", "f4"), ("double", "f8")], MODES
        )
        if to == "float" or "ll" in name or mode == "rn"
    }
    for call, row in evaluate(kjit, calls, "f8", x).items():
        integer, dtype, mode = calls[call]
        assert row.tolist() == [rounded(n, dtype, mode) for n in x.astype(integer).tolist()], call
        assert not np.signbit(row[0]), call


def test_directed_casts_from_floats(kjit):
    x = np.array([0.5, 1.5, 2.5, -0.5, -2.75, 3e9, -3e9, 2.0**63, 2.0**64, -(2.0**70)])
    rules = {"rn": round, "rz": math.trunc, "ru": math.ceil, "rd": math.floor}
    calls = {
        f"{source}2{name}_{mode}(x)": (np.iinfo(INTEGERS[name]), rules[mode])
        for source, name, mode in itertools.product(["float", "double"], INTEGERS, MODES)
    }
    for call, row in evaluate(kjit, calls, "i8", x).items():
        limits, rule = calls[call]
        expected = [min(max(rule(value), limits.min), limits.max) for value in x.tolist()]
        assert row.astype(limits.dtype).tolist() == expected, call

    x = np.array([0.1, -0.1, 1 + 2.0**-24, 1e-42])
    rows = evaluate(kjit, [f"double2float_{mode}(x)" for mode in MODES], "f4", x)
    for mode, row in zip(MODES, rows.values(), strict=True):
        assert row.tolist() == [rounded(Fraction(value), "f4", mode) for value in x.tolist()]


def test_integers(kjit):
    def signed(n, bits=32):
        return (n + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)

    def permute(x, y, z):
        pool = (x % 2**32 | y % 2**32 << 32).to_bytes(8, "little")
        return int.from_bytes(bytes(pool[z >> 4 * i & 7] for i in range(4)), "little")

    expected = {
        "abs(x)": lambda x, y, z: abs(signed(x)),
        "llabs(x)": lambda x, y, z: abs(x),
        "brev(x)": lambda x, y, z: int(f"{x % 2**32:032b}"[::-1], 2),
        "brevll(x)": lambda x, y, z: int(f"{x % 2**64:064b}"[::-1], 2),
        "clz(x)": lambda x, y, z: 32 - (x % 2**32).bit_length(),
        "ffsll(x)": lambda x, y, z: (x & -x).bit_length(),
        "popcll(x)": lambda x, y, z: (x % 2**64).bit_count(),
        "byte_perm(x, y, z)": permute,
    }
    for u, read in [("", signed), ("u", lambda n, bits=32: n % 2**bits)]:
        expected |= {
            f"{u}min(x, y)": lambda x, y, z, r=read: min(r(x), r(y)),
            f"{u}llmax(x, y)": lambda x, y, z, r=read: max(r(x, 64), r(y, 64)),
            f"{u}hadd(x, y)": lambda x, y, z, r=read: (r(x) + r(y)) // 2,
            f"{u}rhadd(x, y)": lambda x, y, z, r=read: (r(x) + r(y) + 1) // 2,
            f"{u}mul24(x, y)": lambda x, y, z, r=read: r(x, 24) * r(y, 24),
            f"{u}mulhi(x, y)": lambda x, y, z, r=read: r(x) * r(y) >> 32,
            f"{u}mul64hi(x, y)": lambda x, y, z, r=read: r(x, 64) * r(y, 64) >> 64,
            f"{u}sad(x, y, z)": lambda x, y, z, r=read: abs(r(x) - r(y)) + z,
        }
    columns = np.random.default_rng(2).integers(-(2**63), 2**63, (3, 20))
    columns[0, :3] = 0, -1, 2**31 - 1
    for call, row in evaluate(kjit, expected, "i8", *columns).items():
        bits = 64 if call.startswith(("ll", "ull", "brevll")) or "64" in call else 32
        wanted = [signed(expected[call](*xyz), bits) for xyz in columns.T.tolist()]
        assert row.tolist() == wanted, call


@pytest.mark.parametrize(("dtype", "f", "tolerance"), [("f4", "f", 2e-6), ("f8", "", 2e-14)])
def test_math(kjit, dtype, f, tolerance):
    normal = NormalDist()
    expected = {
        "acos%s(x)": math.acos,
        "exp10%s(x)": lambda x: 10**x,
        "rsqrt%s(x)": lambda x: x**-0.5,
        "rcbrt%s(x)": lambda x: x ** (-1 / 3),
        "sinpi%s(x)": lambda x: math.sin(math.pi * x),
        "sincospi%s(x)[1]": lambda x: math.cos(math.pi * x),
        "sincos%s(x)[0]": math.sin,
        "erfcx%s(x)": lambda x: math.exp(x * x) * math.erfc(x),
        "erfcinv%s(x)": lambda x: -normal.inv_cdf(x / 2) / math.sqrt(2),
        "normcdf%s(x)": normal.cdf,
        "normcdfinv%s(x)": normal.inv_cdf,
        "powi%s(x, -1)": lambda x: 1 / x,
        "ldexp%s(x, 3)": lambda x: 8 * x,
        "frexp%s(x)[0]": lambda x: math.frexp(x)[0],
        "frexp%s(x)[1]": lambda x: math.frexp(x)[1],
        "ilogb%s(x)": lambda x: math.frexp(x)[1] - 1,
        "modf%s(x * 4)[1]": lambda x: math.trunc(x * 4),
        "remquo%s(x, 0.25)[0]": lambda x: math.remainder(x, 0.25),
        "remquo%s(x, 0.25)[1]": lambda x: round(x * 4),
        "jn%s(2, x)": lambda x: sum(
            (-1) ** k * (x / 2) ** (2 * k + 2) / math.gamma(k + 1) / math.gamma(k + 3)
            for k in range(12)
        ),
    }
    x = np.array([1e-15, 1e-4, 0.1, 0.3, 0.45, 0.7, 0.93], dtype)
    rows = evaluate(kjit, [call % f for call in expected], dtype, x)
    for (call, row), function in zip(rows.items(), expected.values(), strict=True):
        # libdevice bounds only the absolute error of Bessel functions.
        absolute = 1e3 * tolerance if call.startswith("jn") else 0
        wanted = [function(value) for value in x.tolist()]
        np.testing.assert_allclose(row, wanted, tolerance, absolute, err_msg=call)


def test_edges(kjit):
    expected = {
        "erfinv(x)": math.inf,
        "erfinv(2 * x)": math.nan,
        "erfinv(-0.5 * x)": -0.4769362762044699,
        "erfcinv(2 * x)": -math.inf,
        "erfcinv(1e-300 * x)": 26.209469960516124,
        "erfcx(100 * x)": 0.005641613782989433,
        "erfcx(-100 * x)": math.inf,
        "normcdfinv(x - 1)": -math.inf,
        "sinpi(1e15 * x)": 0,
        "cospi(2.5 * x)": 0,
        "cospi(7 * x)": -1,
        "jn(-1, x)": math.nan,
        "saturatef(x + 1)": 1,
        "saturatef(-x)": 0,
        "float2half_rn(x / 3)": np.float16(1 / 3).view("i2"),
        "half2float(-17408 * x)": -1,
        "float_as_int(x)": 0x3F800000,
        "hiloint2double(cuda.libdevice.double2hiint(x), 0)": 1,
        "signbitd(-x)": 1,
        "signbitd(cuda.libdevice.fmin(0 * x, -0.0 * x))": 1,
        "signbitd(cuda.libdevice.fmax(-0.0 * x, 0 * x))": 0,
        "remquo(7.75 * x, 1)[1]": 0,
        "llround(2.5 * x)": 3,
        "llrint(2.5 * x)": 2,
        "fast_fdividef(x, 4)": 0.25,
    }
    for call, row in evaluate(kjit, expected, "f8", np.ones(1)).items():
        np.testing.assert_allclose(row[0], expected[call], 2e-15, err_msg=call)
