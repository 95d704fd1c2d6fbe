"""`math`, `cmath`, `operator` and the methods of numbers, against Python's."""

import cmath
import math
import operator

import numpy as np
import pytest
from elementwise import all_pairs, by_numpy, check, differ, evaluate

CMATH = "sqrt exp log log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"


def by_python(texts, dtype, **operands):
    rows = [
        dict(zip(operands, row, strict=True))
        for row in zip(*(values.tolist() for values in operands.values()), strict=True)
    ]
    modules = {"math": math, "cmath": cmath, "operator": operator}
    return {text: np.array([eval(text, modules, row) for row in rows], dtype) for text in texts}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_parts_of_floats(kjit, opt, dtype):
    limits = np.finfo(dtype)
    tiny, least = limits.tiny, limits.smallest_subnormal
    values = [0, -0.0, 1, -0.75, 5.5, least, -3 * least, tiny, limits.max, np.inf, -np.inf, np.nan]
    reach = limits.maxexp - limits.minexp + limits.nmant
    exponents = [0, 1, -1, -2, limits.maxexp, limits.minexp - limits.nmant, reach - 1, 1 - reach]
    x, n = all_pairs(np.array(values, dtype), np.array([*exponents, 2**31 - 1, -(2**31)], "i4"))
    texts = ["np.frexp(x)[0]", "np.frexp(x)[1]", "np.modf(x)[0]", "np.modf(x)[1]", "np.ldexp(x, n)"]
    texts += ["np.nextafter(x, -x)"]
    cases = {t.replace("np.", "math."): v for t, v in by_numpy(texts, x=x, n=n).items()}
    cases["math.ldexp(x, n * 2**32)"] = by_numpy(
        ["np.ldexp(x, np.sign(n) * 9999)"], x=x, n=n
    ).popitem()[1]
    if dtype == "f8":
        cases |= by_python(["math.ulp(x)"], dtype, x=x)
    cases |= by_python(["x.is_integer()"], bool, x=x)
    check(kjit, opt, cases, x=x, n=n)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_round_to_digits_is_numpys(kjit, opt, dtype):
    values = np.array([0.5, 2.675, -1234.5678, 1e-7, 15, 25, 1e15, np.inf, np.nan], dtype)
    x, n = all_pairs(values, np.array([0, 1, 2, 9, 23, 30, -1, -3, -30]))
    with np.errstate(all="ignore"):
        cases = {"round(x, n)": np.array(list(map(np.round, x, n))), "round(x, 2)": x.round(2)}
    check(kjit, opt, cases, x=x, n=n)


def test_other_real_functions(kjit, opt):
    x, y = all_pairs(np.array([0.3, 1.5, 2, 7.25, 1e10, 1e10 + 1]))
    texts = ["math.remainder(x, y)", "math.cbrt(-x)", "math.log(x, y)", "math.hypot(x, y, 3)"]
    texts += ["math.hypot(-x)", "math.dist((x, 1, y), (y, 2, 0))"]
    cases = by_python(texts, float, x=x, y=y)
    texts = ["math.isclose(x, y)", "math.isclose(x, y, abs_tol=0.5)", "math.isclose(x, math.inf)"]
    cases |= by_python([*texts, "cmath.isclose(x * 1j, y * 1j, rel_tol=0.3)"], bool, x=x, y=y)
    texts = ["complex(x, y * 1j)", "complex(x + 2j, y)", "complex(x * 1j, 1 + y * 1j)"]
    cases |= by_python([*texts, "cmath.rect(y, 0.5)", "cmath.log(x + 1j, y)"], complex, x=x, y=y)
    check(kjit, opt, cases, ulps=4, x=x, y=y)


def test_integer_functions(kjit, opt):
    n, k = all_pairs(np.array([0, 1, 2, 6, 15, 20, 33, 66]))
    big = np.resize(np.array([2**64 - 1, 2**62 - 1, 2**62, (2**32 - 1) ** 2 - 1, 99], "u8"), len(n))
    texts = [
        "math.gcd(n, -k)",
        "math.gcd(n, k, 9)",
        "math.lcm(-n, k)",
        "math.gcd()",
        "math.isqrt(n)",
    ]
    texts += ["math.comb(n, k)", "math.perm(n % 21, k)", "math.factorial(min(n, 20))"]
    texts += ["math.isqrt(big)", "big.bit_length()", "(-n).bit_length()"]
    check(kjit, opt, by_python(texts, int, n=n, k=k, big=big), n=n, k=k, big=big)


@pytest.mark.parametrize(
    ("call", "exception"),
    [
        ("math.factorial(n)", "OverflowError"),
        ("math.comb(n * 4, n * 2)", "OverflowError"),
        ("math.lcm(2**62 - 1, n + 1)", "OverflowError"),
        ("math.isqrt(-n)", "ValueError"),
    ],
)
def test_integer_functions_raise(kjit, call, exception):
    error = kjit.run_error(f"@cuda.jit\ndef k(n): print({call})", 21)
    assert exception in error.message


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_cmath(kjit, opt, dtype):
    limits = np.finfo(dtype)
    overflows = float(np.log(limits.max)) + 0.25
    parts = [0, 1e-9, 0.3, 1, 1.0001, 2.5, 40, overflows, limits.smallest_subnormal * 8, limits.max]
    parts = [*parts, np.inf]
    real, imag = all_pairs(
        np.array([*parts, *(-float(part) for part in parts), np.nan], limits.dtype)
    )
    z = np.array(list(map(complex, real, imag)), dtype)
    texts = [f"cmath.{name}(z)" for name in CMATH.split()]
    faults = []
    for text, got in evaluate(kjit, opt, dict.fromkeys(texts, z), {"z": z}).items():
        for value, ours in zip(z.tolist(), got, strict=True):
            try:
                exact = eval(text, {"cmath": cmath, "z": value})
            except (ValueError, OverflowError):
                continue
            with np.errstate(over="ignore"):
                wanted = np.array([exact], dtype)
            # Beside a NaN, C leaves a sign open, and versions of Python differ.
            if cmath.isnan(value):
                if 0 in (value.real, value.imag):
                    continue
                wanted.real, wanted.imag = abs(wanted.real), abs(wanted.imag)
                ours = complex(abs(ours.real), abs(ours.imag))
            if differ(np.array([ours], dtype), wanted, 8, cmath.isfinite(value)):
                faults.append(f"{text} is {ours}, not {exact}, for {value}")
    assert not faults, "\n".join(faults)


def test_operator(kjit, opt):
    a, b = all_pairs(np.array([-7, 0, 12]), np.array([1, 2, 5]))
    binary = "add sub mul floordiv mod pow lshift rshift xor".split()
    binary += [f"i{name}" for name in (*binary, "and", "or")] + ["and_", "or_"]
    texts = [f"operator.{name}(a, b)" for name in binary]
    texts += [f"operator.{name}(a)" for name in "neg pos invert inv abs index".split()]
    texts += ["operator.getitem(operator.concat((a,), (b,)), 1)"]
    cases = by_python(texts, int, a=a, b=b)
    cases |= by_python(["operator.truediv(a, b)", "operator.itruediv(a, b)"], float, a=a, b=b)
    texts = [f"operator.{name}(a, b - 1)" for name in "eq ne lt le gt ge".split()]
    texts += ["operator.truth(a)", "operator.not_(a)", "operator.contains((1, 5), b)"]
    texts += ["operator.is_(a, None)", "operator.is_not(a, None)"]
    check(kjit, opt, cases | by_python(texts, bool, a=a, b=b), a=a, b=b)


def test_operator_changes_arrays(kjit, opt):
    source = """
        from operator import iadd, setitem

        @cuda.jit
        def k(a):
            setitem(iadd(a, 2), 0, 9)
    """
    a = np.arange(3)
    kjit.run(source, a, opt=opt)
    assert a.tolist() == [9, 3, 4]


def test_views_keep_every_bit(kjit, opt):
    n = np.array([0, 1, 0x3F800000, 0x7F800001, 0xFFC12345], "u4")
    cases = {"n.view(float32).view(np.int32)": n.view("i4"), "n.view('f4')": n.view("f4")}
    cases["uint32(0x7F800001).view(float32).view(uint32)"] = np.full(5, n[3])
    cases["(1.5).view(int64)"] = np.full(5, 1.5).view("i8")
    check(kjit, opt, cases, n=n)
    error = kjit.compile_error("@cuda.jit\ndef k(x): x.view(int64)", "void(float32)")
    assert "a type of 32 bits" in error.message
