"""The rules of docs/scalars.md. Python's bool, int and float stand for bool, int64 and float64."""

import math
import operator
from fractions import Fraction
from typing import Any

import numpy as np

from .unspecified import Unspecified

BOOL, INT64, UINT64, FLOAT32, FLOAT64 = map(np.dtype, ["?", "i8", "u8", "f4", "f8"])
_PYTHON = {bool: BOOL, int: INT64, float: FLOAT64}
_FIT_FLOAT32 = {*map(np.dtype, ["?", "i1", "u1", "i2", "f4"])}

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


def operand_type(symbol: str, a: np.dtype, b: np.dtype) -> np.dtype:
    """The type in which `symbol` is computed."""
    if "f" in (a.kind, b.kind):
        return FLOAT32 if {a, b} <= _FIT_FLOAT32 else FLOAT64
    if symbol == "/":
        return FLOAT64
    if symbol in ("&", "|", "^") and a == b == BOOL:
        return BOOL
    return UINT64 if a.kind == "u" and (b.kind == "u" or symbol in ("<<", ">>")) else INT64


def joined(a: np.dtype, b: np.dtype) -> np.dtype:
    return np.promote_types(a, b)


def _wrapped(number: int, dtype: np.dtype) -> int:
    count = 1 << 8 * dtype.itemsize
    low = -count // 2 if dtype.kind == "i" else 0
    return (number - low) % count + low


def cast(value: Any, dtype: np.dtype) -> Any:
    if type(value) is dtype.type:
        return value
    source = dtype_of(value)
    if dtype.kind in "bf":
        return source.type(value).astype(dtype)
    if source.kind != "f":
        return dtype.type(_wrapped(int(value), dtype))
    limits = np.iinfo(dtype)
    return dtype.type(0 if value != value else int(min(max(float(value), limits.min), limits.max)))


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


def _integer_result(symbol: str, a: int, b: int) -> int:
    if symbol in ("//", "%") and (b == 0 or (a, b) == (-(2**63), -1)):
        return 0
    if symbol in ("<<", ">>") and not 0 <= b < 64:
        b = 64
    return OPERATORS[symbol](a, b)


def binary(symbol: str, a: Any, b: Any) -> Any:
    if type(a) is type(b) is int and symbol != "/":
        result = _integer_result(symbol, a, b)
        return result if -(2**63) <= result < 2**63 else _wrapped(result, INT64)
    dtype = operand_type(symbol, dtype_of(a), dtype_of(b))
    if dtype.kind == "f":
        a, b = cast(a, dtype), cast(b, dtype)
        result = OPERATORS[symbol](a, b)
        if symbol == "*":
            require_exact_product(float(a), float(b), float(result))
        if symbol == "/" and b == 0:
            raise Unspecified("the sign of a zero")
        return result
    if symbol in COMPARISONS or dtype == BOOL:
        return bool(OPERATORS[symbol](int(a), int(b)))
    result = _integer_result(symbol, _wrapped(int(a), dtype), _wrapped(int(b), dtype))
    return _wrapped(result, INT64) if dtype == INT64 else np.uint64(_wrapped(result, dtype))


def unary(symbol: str, value: Any) -> Any:
    dtype = dtype_of(value)
    if dtype.kind == "f":
        return -value
    if dtype == BOOL and symbol == "~":
        return not value
    result = _wrapped(-int(value) - (symbol == "~"), INT64 if dtype == BOOL else dtype)
    return np.uint64(result) if dtype.kind == "u" else result


def absolute(value: Any) -> Any:
    return abs(dtype_of(value).type(value))


def extreme(symbol: str, a: Any, b: Any) -> Any:
    """`min` for "<", and `max` for ">"."""
    if type(a) is not int or type(b) is not int:
        dtype = joined(dtype_of(a), dtype_of(b))
        a, b = cast(a, dtype), cast(b, dtype)
    return b if a != a or COMPARISONS[symbol](b, a) else a


def fused(a: Any, b: Any, c: Any) -> Any:
    """a * b + c for floats of one type, rounded once."""
    if not all(map(math.isfinite, (a, b, c))):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    exact = Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c))
    if abs(exact) > 1e38:
        raise Unspecified("a sum that may overflow")
    nearest = float(exact)
    if type(a) is np.float32 and nearest != exact and not np.float64(nearest).view("u8") & 1:
        # Rounding to odd first keeps the second rounding right.
        nearest = math.nextafter(nearest, math.inf if exact > nearest else -math.inf)
    return type(a)(nearest)
