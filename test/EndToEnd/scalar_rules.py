"""The kernel language's rules for scalars, stated again on NumPy's scalars."""

import math
import operator

import numpy as np

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("f4"), np.dtype("f8")]
BOOL = np.dtype(bool)
REALS = [BOOL, *INTEGERS, *FLOATS]
EDGE_COUNT = 12

OPERATORS = {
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
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def spelled(dtype):
    return "boolean" if dtype == BOOL else dtype.name


def edges(dtype):
    if dtype.kind == "f":
        values = [0.0, -0.0, 1.0, -1.0, 2.5, -7.75, 0.1, 300.5, -(2.0**63), 1e30, np.inf, np.nan]
        return np.array(values, dtype)
    if dtype == BOOL:
        return np.arange(EDGE_COUNT) % 2 == 1
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [0, 1, 2, 7, 31, 63, 64, -1, -7, low, high - 1, high]
    return np.array([wrapped(value, dtype) for value in values], dtype)


def wrapped(value, dtype):
    limits = np.iinfo(dtype)
    return dtype.type((int(value) - limits.min) % (1 << limits.bits) + limits.min)


def widened(dtype):
    return dtype if dtype.kind == "f" else np.dtype("u8" if dtype.kind == "u" else "i8")


def cast(value, dtype):
    if dtype.kind in "bf":
        return value.astype(dtype)
    if value.dtype.kind != "f":
        return wrapped(value, dtype)
    limits = np.iinfo(dtype)
    clamped = 0 if math.isnan(value) else min(max(float(value), limits.min), limits.max)
    return dtype.type(int(clamped))


def arithmetic_type(a, b):
    if "f" not in (a.kind, b.kind):
        return np.dtype("u8" if a.kind == b.kind == "u" else "i8")
    fit_single = {"bool", "int8", "uint8", "int16", "float32"}
    return np.dtype("f4" if {a.name, b.name} <= fit_single else "f8")


def result_type(symbol, a, b):
    """None where the operator refuses the types."""
    dtype = arithmetic_type(a, b)
    if symbol in COMPARISONS:
        return BOOL
    if symbol in ("&", "|", "^", "<<", ">>") and dtype.kind == "f":
        return None
    if symbol in ("<<", ">>"):
        return widened(a)
    if symbol in ("&", "|", "^") and a == b == BOOL:
        return BOOL
    return np.dtype("f8") if symbol == "/" and dtype.kind != "f" else dtype


def apply(symbol, a, b):
    if symbol in COMPARISONS:
        dtype = arithmetic_type(a.dtype, b.dtype)
        convert = dtype.type if dtype.kind == "f" else int
        return np.bool_(COMPARISONS[symbol](convert(a), convert(b)))
    dtype = result_type(symbol, a.dtype, b.dtype)
    a, b = cast(a, dtype), cast(b, dtype)
    if dtype.kind in "bf":
        return OPERATORS[symbol](a, b)
    a, b = int(a), int(b)
    if symbol in ("//", "%") and (b == 0 or (a, b) == (-(2**63), -1)):
        return dtype.type(0)
    if symbol in ("<<", ">>") and not 0 <= b < 64:
        b = 64
    return wrapped(OPERATORS[symbol](a, b), dtype)
