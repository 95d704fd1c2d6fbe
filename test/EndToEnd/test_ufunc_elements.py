"""The value and the type that each of NumPy's elementwise functions gives."""

import numpy as np
import pytest
from elementwise import all_pairs, by_numpy, check, differ

FLOATS = [0.0, -0.0, 0.3, -0.75, 1.0, -1.0, 2.5, -3.5, 7.0, 100.25, np.inf, -np.inf, np.nan]
TESTS = "isnan isinf isfinite logical_not"
LOGIC = "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor"
EXTREMES = "minimum maximum fmin fmax"
ANALYTIC = "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"
ANALYTIC += " arcsin arccos arctan arcsinh arccosh arctanh"


def calls(unary, binary=""):
    return [f"np.{f}(x)" for f in unary.split()] + [f"np.{f}(x, y)" for f in binary.split()]


def check_calls(kjit, opt, texts, values, **options):
    x, y = all_pairs(values)
    check(kjit, opt, by_numpy(texts, x=x, y=y), x=x, y=y, **options)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_exact_on_floats(kjit, opt, dtype):
    texts = calls(
        f"{TESTS} negative positive abs fabs floor ceil trunc fix rint square reciprocal sign"
        " signbit spacing conj isposinf isneginf nan_to_num round",
        f"{LOGIC} add subtract multiply divide floor_divide mod fmod copysign nextafter heaviside",
    )
    texts += [f"np.{call}[{i}]" for call in ("frexp(x)", "modf(x)", "divmod(x, y)") for i in (0, 1)]
    texts += ["np.round(x, 1)", "np.around(x, -1)", "np.nan_to_num(x, nan=2, neginf=-3)"]
    texts = [text.replace("signbit(x)", "signbit(x) & (x == x)") for text in texts]
    check_calls(kjit, opt, texts, np.array(FLOATS, dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_rounded_on_floats(kjit, opt, dtype):
    texts = calls(
        f"{ANALYTIC} cbrt degrees radians angle",
        f"{EXTREMES} arctan2 hypot power float_power logaddexp logaddexp2",
    )
    values = np.array(FLOATS, dtype)
    check_calls(
        kjit, opt, [*texts, "np.sinc(x / np.hypot(x, x))"], values, ulps=8, signed_zeros=False
    )


@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "u8"])
def test_on_integers(kjit, opt, dtype):
    values = np.array([0, 1, -1, 2, 6, -9, 15, 64, 125]).astype(dtype)
    values = np.append(values, np.array([np.iinfo(dtype).max, np.iinfo(dtype).min + 1], dtype))
    texts = calls(
        f"{TESTS} negative positive abs floor square sign invert conj bitwise_count",
        f"{LOGIC} {EXTREMES} add subtract multiply floor_divide mod fmod gcd lcm"
        " bitwise_and bitwise_or bitwise_xor left_shift right_shift",
    )
    check_calls(kjit, opt, [*texts, "np.round(x, 2)"], values)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_on_complex_numbers(kjit, opt, dtype):
    values = np.array([0.5, -2, 1.5j, 0.5 + 0.25j, 0.5 - 3j, -1.25 + 2.5j], dtype)
    texts = calls(
        f"{TESTS} {ANALYTIC} negative abs conj square reciprocal sign rint round angle",
        f"{LOGIC} {EXTREMES} add subtract multiply divide power",
    )
    check_calls(kjit, opt, texts, values, ulps=16, signed_zeros=False)
    values[:2] = complex(np.nan, 1), complex(0.5, np.nan)
    check_calls(kjit, opt, calls(f"{TESTS} nan_to_num", f"{LOGIC} {EXTREMES}"), values)


def test_arrays_take_numpys_types(kjit, opt):
    operands = {
        "h": np.array([0, -0.0, 0.3, -2, 65504, 6e-8, np.inf], "f2"),
        "u": np.arange(7, dtype="u1"),
        "i": np.arange(-3, 4, dtype="i4"),
        "f": np.linspace(0, 1, 7, dtype="f4"),
    }
    texts = ["np.sqrt(u)", "np.sqrt(h)", "np.nextafter(h, -h - 1)", "np.nextafter(h, 1)", "h * 2.5"]
    texts += ["np.spacing(h)", "np.ldexp(h, i)", "np.frexp(h)[0]", "np.hypot(u, 0)", "h + u"]
    texts += ["np.maximum(f, 0)", "np.maximum(f, i)", "np.add(u, 1)", "np.divide(u, 2)", "h // 3"]
    texts += ["np.round(i * 15, -1)", "np.less(u, -1)", "np.sign(h)", "np.degrees(f) * 0"]
    cases = by_numpy(texts, **operands)
    outputs = [np.zeros_like(wanted) for wanted in cases.values()]
    source = f"@cuda.jit\ndef k(h, u, i, f, {', '.join(f'o{n}' for n in range(len(texts)))}):\n"
    for n, text in enumerate(texts):
        source += f"    o{n}[:] = r = {text}\n    assert r.dtype == o{n}.dtype, {text!r}\n"
    kjit.run(source, *operands.values(), *outputs, opt=opt)
    pairs = zip(cases.items(), outputs, strict=True)
    assert [text for (text, wanted), got in pairs if differ(got, wanted, 0, True).any()] == []


@pytest.mark.parametrize(
    "call", ["np.gcd(x, 2)", "np.floor(x * 1j)", "np.ldexp(x, x)", "np.isnat(x)"]
)
def test_refusals(kjit, call):
    error = kjit.compile_error(f"@cuda.jit\ndef k(x): {call}", "void(float32)")
    assert error.name == "bad-argument"
