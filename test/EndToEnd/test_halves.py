"""float16 and bfloat16. test_scalars.py has their operators beside every other type."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from elementwise import all_pairs, check
from scalar_rules import BFLOAT16, FLOAT16, HALVES, cast, edges, rounded

halves = pytest.mark.parametrize("half", HALVES, ids=str)
MODES = {"rn": round, "rz": math.trunc, "rd": math.floor, "ru": math.ceil}
C_NAMES = {"short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "ll": "i8", "ull": "u8"}


def intrinsic(half, name):
    return f"cuda.fp16.__{name}" if half == FLOAT16 else f"cuda.bf16.{name}"


def near_ties(half, dtype):
    """Numbers just beside the middle of two halves, where rounding twice goes wrong."""
    digits = ml_dtypes.finfo(half).nmant
    if dtype.kind == "f":
        scales = [1, -4, 2.0**15, 2.0**-14, 2.0**-25, 2.0**-126, 2.0**-134, 2.0**127]
        ties = [1, 1 + 2.0 ** -(digits + 1), 1 + 3 * 2.0 ** -(digits + 1), 2 - 2.0 ** -(digits + 1)]
        middles = np.outer(scales, ties).astype(dtype).ravel()
        return np.concatenate([middles, np.nextafter(middles, 0), np.nextafter(middles, np.inf)])
    limits = np.iinfo(dtype)
    tops = (12, 14, 15, 24, 30, 31, 55, 62, 63)
    ties = [(1 << top) + (odd << top - digits - 1) for top in tops for odd in (1, 3)]
    near = [sign * tie + step for tie in ties for sign in (1, -1) for step in (-1, 0, 1)]
    near = [limits.min, limits.max, 0, *(x for x in near if limits.min <= x <= limits.max)]
    return np.resize(np.array(near, dtype), 96 + 16)


@halves
def test_conversions_round_once(kjit, opt, half):
    sources = {name: np.dtype(code) for name, code in (C_NAMES | {"float": "f4"}).items()}
    sources["double"] = np.dtype("f8")
    operands = {f"of_{name}": np.resize(near_ties(half, t), 112) for name, t in sources.items()}
    cases = {}
    for name in sources:
        numbers = operands[f"of_{name}"].tolist()
        cases[f"{half}(of_{name})"] = np.array([rounded(x, half) for x in numbers])
        for mode, to_whole in MODES.items() if name != "double" else ():
            function = intrinsic(half, f"{name}2{'half' if half == FLOAT16 else half}_{mode}")
            cases[f"{function}(of_{name})"] = np.array(
                [rounded(x, half, to_whole) for x in numbers]
            )
    check(kjit, opt, cases, **operands)


@halves
def test_constants_round_once(kjit, opt, half):
    numbers = near_ties(half, np.dtype("f8")).tolist() + near_ties(half, np.dtype("i8")).tolist()
    cases = {f"{half}({x!r})": np.array([rounded(x, half)]) for x in numbers}
    check(kjit, opt, cases, unused=np.zeros(1))


@halves
def test_conversions_to_integers(kjit, opt, half):
    x = np.concatenate([edges(half), np.array([0.5, 1.5, -0.5, -2.5, 2.75, -np.inf], half)])
    cases = {}
    for name, code in C_NAMES.items():
        for mode, function in zip(MODES, (np.rint, np.trunc, np.floor, np.ceil), strict=True):
            called = intrinsic(half, f"{'half' if half == FLOAT16 else half}2{name}_{mode}")
            whole = function(x.astype(float))
            cases[f"{called}(x)"] = np.array([cast(each, np.dtype(code)) for each in whole])
    cases["x.view(np.uint16) * (x == x)"] = x.view("u2").astype(int) * (x == x)
    check(kjit, opt, cases, x=x)


def test_a_float16_is_truncated_to_an_integer(kjit, opt):
    source = """
        @cuda.jit(device=True, promotion="numpy")
        def as_numpy_does(x):
            return int(x)

        @cuda.jit
        def k(x, out):
            out[0] = x[0]
            out[1] = int(float16(2.75))
            out[2] = as_numpy_does(x[0])
            out[3:] = x
    """
    out = np.zeros(4, np.int32)
    kjit.run(source, np.array([2.75], "f2"), out, opt=opt)
    assert out.tolist() == [2, 2, 2, 2]


@halves
def test_fused_product_rounds_once(kjit, opt, half):
    limits = ml_dtypes.finfo(half)
    # Each product is a tie, which only the tiny addend breaks.
    a = np.array([1 + float(limits.eps) * k for k in (1, 3, 5, 7)] * 2, half)
    b = np.array([1.5 * 2**12] * 4 + [-1.5] * 4, half)
    a, c = all_pairs(a, np.array([1, -1, 0], half) * limits.smallest_subnormal)
    b = np.repeat(b, 3)
    exact = [[Fraction(float(x)) for x in row] for row in zip(a, b, c, strict=True)]
    fused = np.array([rounded(x * y + z, half) for x, y, z in exact])
    cases = {"a * b + c": fused, f"{intrinsic(half, 'hfma')}(a, b, c)": fused}
    cases[f"{intrinsic(half, 'hmul_rn')}(a, b) + c"] = a * b + c
    assert (fused != a * b + c).any()
    check(kjit, opt, cases, a=a, b=b, c=c)


@halves
def test_intrinsics(kjit, opt, half):
    x, y = all_pairs(edges(half))
    zero, one = half.type(0), half.type(1)

    def saturated(value):
        return np.where(value > 0, np.minimum(value, one), zero)

    with np.errstate(all="ignore"):
        unordered = np.isnan(x) | np.isnan(y)
        values = {"hadd": x + y, "hsub": x - y, "hmul": x * y}
        values |= {f"{name}_sat": saturated(value) for name, value in values.items()}
        values |= {"hdiv": x / y, "hmax": np.fmax(x, y), "hmin": np.fmin(x, y)}
        values |= {"hmax_nan": np.maximum(x, y), "hmin_nan": np.minimum(x, y)}
        tests = {"heq": x == y, "hne": x != y, "hlt": x < y, "hle": x <= y}
        for name, holds in (tests | {"hgt": x > y, "hge": x >= y}).items():
            values |= {name: holds & ~unordered, f"{name}u": holds | unordered}
        cases = {f"{intrinsic(half, name)}(x, y)": value for name, value in values.items()}
        cases[f"{intrinsic(half, 'hfma_relu')}(x, 1, y)"] = np.maximum(x + y, zero)
        cases[f"{intrinsic(half, 'hfma_sat')}(x, 1, y)"] = saturated(x + y)
        cases[f"{intrinsic(half, 'hisinf')}(-x)"] = (x == -np.inf).astype("i4") - (x == np.inf)
        cases[f"{intrinsic(half, 'hisnan')}(x)"] = np.isnan(x)
        cases[f"{intrinsic(half, 'habs')}({intrinsic(half, 'hneg')}(x))"] = abs(x)
    check(kjit, opt, cases, signed_zeros=False, x=x, y=y)


def test_functions(kjit, opt):
    x = np.array([0.1, 0.5, 1.5, 2.5, 4], "f2")
    wide = x.astype(float)
    names = "ceil cos exp exp2 floor log log10 log2 rint sin sqrt tanh trunc".split()
    values = {name: getattr(np, name)(wide) for name in names}
    values |= {"exp10": 10**wide, "rcp": 1 / wide, "rsqrt": wide**-0.5}
    cases = {f"cuda.fp16.h{name}(x)": value.astype("f2") for name, value in values.items()}
    check(kjit, opt, cases, ulps=1, x=x)


def test_arguments_arrays_and_printing(kjit, opt):
    source = """
        @cuda.jit
        def k(a, b, x, y):
            tile = cuda.shared.array(2, float16)
            kept = cuda.local.array(2, bfloat16)
            tile[:] = a * x + 1
            kept[:] = b * y
            a[:] = tile
            b[:] = kept
            print(x, y, a.sum())
            raise ValueError(f"{x} {y} {float16(0.1)}")
    """
    a, b = np.array([1, 2], "f2"), np.array([3, 4], BFLOAT16)
    arguments = a, b, np.float16(0.5), "bfloat16:0.1"
    result = kjit.run(source.replace("raise", "# raise"), *arguments, opt=opt)
    assert a.tolist() == [1.5, 2]
    assert b.tolist() == (np.array([3, 4], BFLOAT16) * BFLOAT16.type(0.1)).tolist()
    assert result.stdout.startswith("0.500000 0.100098 3.500000\n")
    assert "0.5 0.1 0.1" in kjit.run_error(source, *arguments, opt=opt).message
    assert kjit.run_error(source, a, b, "float16:1e5", 1).name == "number-out-of-range"


EVERYTHING = """
    @cuda.jit
    def k(a, x, whole, wide, single):
        h = a.dtype.type
        a[0] = a[1] * x + a[2] - a[3] / x
        a[1] = max(a[4], x) * min(a[5], x) if a[6] < x else -abs(a[7])
        a[2] = h(whole[0]) + h(int8(whole[1])) + h(uint32(whole[2])) + h(wide[0]) + h(single[0])
        a[3] = math.copysign(math.floor(a[8]), x)
        a[4] = cuda.fp16.habs(a[9]) + cuda.bf16.hfma_relu(a[10], x, x)
        whole[0] = int8(a[11]) + uint16(a[12]) + int32(a[13]) + int64(a[14])
        wide[0] = a[15]
"""


@pytest.mark.parametrize("arch", [50, 53, 61, 75, 80, 86, 90, 100, 121])
@halves
def test_every_architecture(kjit, opt, arch, half):
    signature = f"void({half}[::1], {half}, int64[::1], float64[::1], float32[::1])"
    ptx = kjit.compile(EVERYTHING, signature, arch=f"sm_{arch}", opt=opt)
    assert ("fma.rn.bf16" in ptx) == (arch >= 80)
    assert ("fma.rn.f16" in ptx) == (arch >= 53 and half == FLOAT16)
    # CUDA 13 assembles for nothing older, but takes the older instructions.
    kjit.assemble(ptx.replace(f".target sm_{arch}", f".target sm_{max(arch, 75)}"))
