"""The kernel language's rules for scalars, stated again on NumPy's scalars."""

import functools
import math
import operator
from fractions import Fraction
from pathlib import Path

import ml_dtypes
import numpy as np

BOOL = np.dtype(bool)
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
HALVES = FLOAT16, BFLOAT16 = [np.dtype("f2"), np.dtype(ml_dtypes.bfloat16)]
FLOATS = [*HALVES, np.dtype("f4"), np.dtype("f8")]
REALS = [BOOL, *INTEGERS, *FLOATS]
COMPLEXES = [np.dtype("c8"), np.dtype("c16")]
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


def dtype_of(code):
    """From the spelling of numba_cuda_types.txt."""
    if code[0] in "mM":
        return np.dtype(f"{code[0]}8[{code[1:]}]")
    return BFLOAT16 if code == "bf" else np.dtype(code)


def read_inferred_types():
    """Maps a function and its arguments' types to those of its results, unless it is refused."""
    lines = Path(__file__).with_name("numba_cuda_types.txt").read_text().splitlines()
    columns = [line for line in lines if line.startswith("#")][-1].split()[1:]
    inferred = {}
    for label, *cells in (line.split() for line in lines if not line.startswith("#")):
        function, *first = label.split(":")
        for last, cell in zip(columns, cells, strict=True):
            if cell != "-":
                key = (function, *map(dtype_of, [*first, last]))
                inferred[key] = list(map(dtype_of, cell.split(",")))
    return inferred


INFERRED = read_inferred_types()


def edges(dtype):
    if dtype in FLOATS:
        values = [0.0, -0.0, 1.0, -1.0, 2.5, -7.75, 0.1, 300.5, -(2.0**63), 1e30, np.inf, np.nan]
        if dtype == FLOAT16:
            values[8:10] = [-65504, 2.0**-24]
        return np.array(values, dtype)
    if dtype == BOOL:
        return np.arange(EDGE_COUNT) % 2 == 1
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [0, 1, 2, 7, 31, 63, 64, -1, -7, low, high - 1, high]
    return np.array([wrapped(value, dtype) for value in values], dtype)


def wrapped(value, dtype):
    limits = np.iinfo(dtype)
    return dtype.type((int(value) - limits.min) % (1 << limits.bits) + limits.min)


def rounded(number, dtype, to_whole=round):
    """A Python number or a Fraction, rounded once."""
    if number == 0 or not math.isfinite(number):
        return dtype.type(float(number))
    limits = ml_dtypes.finfo(dtype)
    exact = Fraction(number)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    result, largest = to_whole(exact / unit) * unit, float(limits.max)
    if abs(result) > largest:
        goes_on = to_whole is round or abs(to_whole(math.copysign(0.5, number))) == 1
        result = math.inf if goes_on else largest
    return dtype.type(math.copysign(result, number))


def cast(value, dtype):
    if dtype == value.dtype:
        return value
    number = float(value) if value.dtype in FLOATS else int(value)
    if dtype == BOOL:
        return np.bool_(number != 0)
    if dtype in FLOATS:
        return rounded(number, dtype)
    if isinstance(number, int):
        return wrapped(value, dtype)
    limits = np.iinfo(dtype)
    clamped = 0 if math.isnan(number) else min(max(number, limits.min), limits.max)
    return dtype.type(int(clamped))


def result_type(symbol, a, b):
    """None where numba-cuda refuses the types."""
    name = "lt" if symbol in COMPARISONS else OPERATORS[symbol].__name__
    return INFERRED.get((f"operator.{name}", a, b), [None])[0]


def operand_type(symbol, a, b):
    """What both are converted to. None for integers that are compared."""
    dtype = result_type("+" if symbol in COMPARISONS else symbol, a, b)
    return None if symbol in COMPARISONS and dtype not in FLOATS else dtype


def apply_to_converted(symbol, a, b):
    if symbol in COMPARISONS:
        return np.bool_(COMPARISONS[symbol](a.item(), b.item()))
    dtype = a.dtype
    if dtype not in INTEGERS:
        return OPERATORS[symbol](a, b)
    a, b = int(a), int(b)
    if symbol in ("//", "%") and b == 0:
        return dtype.type(0)
    if symbol in ("<<", ">>") and not 0 <= b < 64:
        b = 64
    return wrapped(OPERATORS[symbol](a, b), dtype)


def apply(symbol, a, b):
    if (dtype := operand_type(symbol, a.dtype, b.dtype)) is not None:
        a, b = cached_cast(a.tobytes(), a.dtype, dtype), cached_cast(b.tobytes(), b.dtype, dtype)
    return apply_to_converted(symbol, a, b)


@functools.cache
def cached_cast(data, source, dtype):
    return cast(np.frombuffer(data, source)[0], dtype)
