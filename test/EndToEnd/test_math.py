"""`math`, powers, float division and complex numbers."""

import math

import numpy as np
import pytest
from oracle import agrees

UNARY = "exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh atanh"
UNARY += " erf erfc gamma lgamma degrees radians"


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 1e-5), (np.float64, 1e-13)])
def test_library_functions(kjit, opt, dtype, rtol):
    calls = [f"math.{name}(x)" for name in UNARY.split()] + ["math.acosh(x + 1)", "x ** y"]
    calls += [f"math.{name}(x, y)" for name in ("atan2", "hypot", "pow")]
    source = "@cuda.jit\ndef k(log, xs):\n    for x, y in zip(xs, xs[::-1]):\n"
    source += "".join(f"        put(log, {call})\n" for call in calls)
    agrees(kjit, opt, source, np.array([0.125, 0.3, 0.5, 0.75], dtype), log=float, rtol=rtol)


def test_exact_functions(kjit, opt):
    source = """
        @cuda.jit
        def k(log, finite, special):
            for x in finite:
                put(log, math.floor(x))
                put(log, math.ceil(x))
                put(log, math.trunc(x))
                put(log, round(x))
                put(log, math.sqrt(math.fabs(x)))
                put(log, math.copysign(3.0, x))
            for x in special:
                put(log, math.isnan(x))
                put(log, math.isinf(x))
                put(log, math.isfinite(x))
    """
    finite = np.array([0.0, -0.0, 0.5, 1.5, 2.5, -2.5, -0.3, 1e15 + 0.5, 2.0])
    agrees(kjit, opt, source, finite, np.array([0, np.inf, -np.inf, np.nan], "f4"), log=float)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_floor_division(kjit, opt, dtype):
    source = """
        @cuda.jit
        def k(log, xs, ys):
            for x in xs:
                for y in ys:
                    put(log, x // y)
                    put(log, x % y)
                    if y:
                        put(log, math.copysign(1.0, x % y))
                        put(log, math.copysign(1.0, x // y))
    """
    xs = np.array([0.0, -0.0, 1.0, -1.0, 7.5, -7.5, 6.0], dtype)
    ys = np.array([0.0, 2.0, -2.0, 0.1, -0.75, np.inf], dtype)
    agrees(kjit, opt, source, xs, ys, log=float)


def test_integer_powers(kjit, opt):
    source = """
        @cuda.jit
        def k(bases, exponents, out):
            i, j = cuda.grid(2)
            out[0, i, j] = bases[i] ** exponents[j]
            out[1, i, j] = bases[i] ** 0 + bases[i] ** 1 + bases[i] ** 5
    """
    bases, exponents = [1, -1, 2, -3, 10], [0, 1, 2, 19, 40, 63, 64]
    out = np.zeros((2, 5, 7), np.int64)
    kjit.run(source, np.array(bases), np.array(exponents), out, block=(5, 7), opt=opt)
    powers = [[b**e % 2**64 for e in exponents] for b in bases]
    assert out[0].astype(np.uint64).tolist() == powers
    assert out[1, :, 0].tolist() == [1 + b + b**5 for b in bases]


def test_whole_powers_of_floats_are_exact(kjit, opt):
    source = """
        @cuda.jit
        def k(log, bases, exponents):
            for base, exponent in zip(bases, exponents):
                put(log, math.pow(base, exponent))
                put(log, base ** exponent)
                put(log, base ** -1)
    """
    bases, exponents = [10.0, 3.0, -5.0, 2.0, 0.5, -1.0], [22, 33, 21, -1000, -70, 2**40 + 1]
    agrees(kjit, opt, source, np.array(bases), np.array(exponents), log=float)


def test_only_a_product_and_its_sum_fuse(kjit, opt):
    source = """
        @cuda.jit
        def k(x, y, out):
            out[0] = x * x - y
            out[1] = y - x * x
            out[2] = cuda.fma(x, x, -y)
            out[3] = (x + 1e17) - 1e17
    """
    x, out = 1 + 2.0**-30, np.ones(4)
    kjit.run(source, x, x * x, out, opt=opt)
    assert out.tolist() == [2.0**-60, -(2.0**-60), 2.0**-60, 0]


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_arithmetic(kjit, opt, dtype):
    source = """
        @cuda.jit
        def k(log, zs, out):
            for i, z in enumerate(zs):
                for j, w in enumerate(zs):
                    out[i, j, :] = (z + w, z - w, z * w, z / w, -z, z.conjugate())
                    put(log, z == w)
                    put(log, z != 2)
                out[i, 0, 0] = z ** 3 + complex(z.imag, z.real) + 0.5j
                put(log, bool(z - 2))
                put(log, round(abs(z) * 1000))
    """
    zs = np.array([2, 4j, 1 + 1j, -2 + 2j], dtype)
    agrees(kjit, opt, source, zs, np.zeros((4, 4, 6), dtype))


def test_complex_division_does_not_overflow(kjit, opt):
    out = np.zeros(1, complex)
    huge = complex(math.ldexp(1, 1000), math.ldexp(1, 1000))
    kjit.run("@cuda.jit\ndef k(z, out): out[0] = z[0] / z[1]", np.full(2, huge), out, opt=opt)
    assert out[0] == 1
