"""The rules of docs/scalars.md. Python's own numbers stand for the widest of their kinds."""

import functools
import math
import operator
from fractions import Fraction
from typing import Any

import numpy as np

from ..dtypes import (
    BFLOAT16,
    BOOL,
    COMPLEX64,
    COMPLEX128,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    HALVES,
    INT8,
    INT64,
    UINT8,
    UINT64,
    at_least_single,
    is_inexact,
    kind,
)
from .unspecified import Unspecified

_PYTHON = {bool: BOOL, int: INT64, float: FLOAT64, complex: COMPLEX128}
_FIT_FLOAT32 = {BOOL, INT8, UINT8, np.dtype("i2"), *HALVES, FLOAT32, COMPLEX64}
_ABSORBED = {FLOAT16: {FLOAT16, INT8, BOOL}, BFLOAT16: {BFLOAT16, INT8, UINT8}}

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPERATORS = COMPARISONS | {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}


def dtype_of(value: Any) -> np.dtype:
    return _PYTHON.get(type(value)) or value.dtype


@functools.cache
def operand_type(symbol: str, a: np.dtype, b: np.dtype) -> np.dtype:
    """The type in which `symbol` is computed."""
    for half, absorbed in _ABSORBED.items():
        if half in (a, b) and {a, b} <= absorbed:
            return half
    if "c" in (a.kind, b.kind):
        return COMPLEX64 if {a, b} <= _FIT_FLOAT32 else COMPLEX128
    if is_inexact(a) or is_inexact(b):
        return FLOAT32 if {a, b} <= _FIT_FLOAT32 else FLOAT64
    if symbol == "/":
        return FLOAT64
    if symbol in ("&", "|", "^") and a == b == BOOL:
        return BOOL
    return UINT64 if a.kind == "u" and (b.kind == "u" or symbol in ("<<", ">>")) else INT64


def common_type(*operands: Any) -> np.dtype:
    """NumPy's, of dtypes and weak Python numbers. bfloat16 ranks as float16 does, but beside it."""
    strong = [each for each in operands if isinstance(each, np.dtype)]
    if BFLOAT16 not in strong:
        return np.result_type(*operands)
    weak = [each for each in operands if not isinstance(each, np.dtype)]
    dtype = np.result_type(*(FLOAT16 if each == BFLOAT16 else each for each in strong), *weak)
    return dtype if dtype != FLOAT16 else FLOAT32 if FLOAT16 in strong else BFLOAT16


@functools.cache
def _limits(dtype: np.dtype) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _wrapped(number: int, dtype: np.dtype) -> int:
    low, high = _limits(dtype)
    return (number - low) % (high - low + 1) + low


def _rounded_to_odd(exact: Any, wide: type) -> Any:
    """So that rounding it again, to a narrower type, is the same as rounding once."""
    nearest = wide(float(exact))
    is_odd = nearest.view(f"u{nearest.itemsize}") & 1
    if is_odd or not math.isfinite(nearest) or float(nearest) == exact:
        return nearest
    return np.nextafter(nearest, wide(math.inf if exact > float(nearest) else -math.inf))


def cast(value: Any, dtype: np.dtype) -> Any:
    if type(value) is dtype.type:
        return value
    source = dtype_of(value)
    if source.kind == "c" and dtype.kind not in "bc":
        raise TypeError(f"no kernel may convert {source} to {dtype}")
    if source.type is BFLOAT16.type:
        value, source = np.float32(value), FLOAT32
    if dtype.type is BFLOAT16.type:
        return dtype.type(_rounded_to_odd(source.type(value).item(), np.float32))
    if dtype.kind in "bfc":
        return source.type(value).astype(dtype)
    if source.kind != "f":
        return dtype.type(_wrapped(int(value), dtype))
    low, high = _limits(dtype)
    return dtype.type(0 if value != value else int(min(max(float(value), low), high)))


def as_int(value: Any) -> Any:
    return value if dtype_of(value) == UINT64 else int(cast(value, INT64))


def float_type(dtype: np.dtype) -> np.dtype:
    return at_least_single(dtype) if kind(dtype) == "f" else FLOAT64


def as_float(value: Any) -> Any:
    dtype = dtype_of(value)
    return value if dtype == float_type(dtype) else cast(value, float_type(dtype))


def complex_type(real: np.dtype, imag: np.dtype) -> np.dtype:
    return COMPLEX64 if at_least_single(real) == at_least_single(imag) == FLOAT32 else COMPLEX128


def as_complex(real: Any, imag: Any) -> Any:
    dtype = complex_type(dtype_of(real), dtype_of(imag))
    return _from_parts(cast(real, dtype).real, cast(imag, dtype).real)


def is_exact_product(a: float, b: float, product: float) -> bool:
    if not (math.isfinite(a) and math.isfinite(b)):
        return True
    if not math.isfinite(product):
        return False
    (an, ad), (bn, bd), (pn, pd) = (x.as_integer_ratio() for x in (a, b, product))
    return an * bn * pd == pn * ad * bd


def require_exact_product(a: float, b: float, product: float) -> None:
    if not is_exact_product(a, b, product):
        raise Unspecified("a product that may or may not be fused")


def _from_parts(real: Any, imag: Any) -> Any:
    result = np.empty(np.shape(real), COMPLEX64 if real.dtype == FLOAT32 else COMPLEX128)
    result.real, result.imag = real, imag
    return result[()]


def product(a: Any, b: Any) -> Any:
    """Of numbers or arrays of one inexact type."""
    if a.dtype.kind == "c":
        real = product(a.real, b.real) - product(a.imag, b.imag)
        return _from_parts(real, product(a.real, b.imag) + product(a.imag, b.real))
    result = a * b
    for three in np.broadcast(a, b, result) if result.ndim else [(a, b, result)]:
        require_exact_product(*map(float, three))
    return result


def quotient(a: Any, b: Any) -> Any:
    """As `product`, but `b` is a number. Complex ones divide by Smith's method, as in Python."""
    if b == 0:
        raise Unspecified("the sign of a zero")
    if a.dtype.kind != "c":
        return a / b
    if abs(b.real) >= abs(b.imag):
        ratio = b.imag / b.real
        scale = b.real + product(b.imag, ratio)
        real, imag = a.real + product(a.imag, ratio), a.imag - product(a.real, ratio)
    else:
        ratio = b.real / b.imag
        scale = product(b.real, ratio) + b.imag
        real, imag = product(a.real, ratio) + a.imag, product(a.imag, ratio) - a.real
    return _from_parts(real / scale, imag / scale)


def inexact_result(symbol: str, a: Any, b: Any) -> Any:
    """Of numbers or arrays of one inexact type."""
    if a.dtype.kind == "c" and symbol in ("<", "<=", ">", ">="):
        raise TypeError("no kernel may order complex numbers")
    return {"*": product, "/": quotient}.get(symbol, OPERATORS[symbol])(a, b)


def _integer_result(symbol: str, a: int, b: int) -> int:
    if symbol in ("//", "%") and b == 0:
        return 0
    if symbol in ("<<", ">>") and not 0 <= b < 64:
        b = 64
    return OPERATORS[symbol](a, b)


def binary(symbol: str, a: Any, b: Any) -> Any:
    if type(a) is type(b) is int and symbol != "/":
        result = _integer_result(symbol, a, b)
        return result if -(2**63) <= result < 2**63 else _wrapped(result, INT64)
    dtype = operand_type(symbol, dtype_of(a), dtype_of(b))
    if is_inexact(dtype):
        return inexact_result(symbol, cast(a, dtype), cast(b, dtype))
    if symbol in COMPARISONS or dtype == BOOL:
        return bool(OPERATORS[symbol](int(a), int(b)))
    result = _integer_result(symbol, _wrapped(int(a), dtype), _wrapped(int(b), dtype))
    return _wrapped(result, INT64) if dtype == INT64 else np.uint64(_wrapped(result, dtype))


def unary(symbol: str, value: Any) -> Any:
    dtype = dtype_of(value)
    if is_inexact(dtype):
        return -value
    if dtype == BOOL and symbol == "~":
        return not value
    result = _wrapped(-int(value) - (symbol == "~"), INT64 if dtype == BOOL else dtype)
    return np.uint64(result) if dtype.kind == "u" else result


def absolute(value: Any) -> Any:
    dtype = dtype_of(value)
    return abs(cast(value, FLOAT32 if dtype == BFLOAT16 else dtype))


def extreme(symbol: str, a: Any, b: Any) -> Any:
    """`min` for "<", and `max` for ">"."""
    if type(a) is not int or type(b) is not int:
        dtype = common_type(dtype_of(a), dtype_of(b))
        a, b = cast(a, dtype), cast(b, dtype)
    return b if a != a or binary(symbol, b, a) else a


def fused(a: Any, b: Any, c: Any) -> Any:
    """a * b + c for floats of one type, rounded once."""
    dtype = dtype_of(a)
    if not all(map(math.isfinite, (a, b, c))):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    exact = Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c))
    if abs(exact) > 1e38:
        raise Unspecified("a sum that may overflow")
    return cast(float(exact) if dtype == FLOAT64 else _rounded_to_odd(exact, np.float64), dtype)
