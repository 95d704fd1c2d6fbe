"""The operations of a chain: how a kernel spells each, and what NumPy makes of it."""

import ctypes
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
TYPES = [*INTEGERS, "float16", "float32", "float64"]


class Operation(NamedTuple):
    """Its operands and its result have one type, `T`, under `promotion="numpy"`."""

    text: str
    compute: Callable[..., np.ndarray]
    commutes: bool = False
    takes_floats: bool = True

    @property
    def arity(self) -> int:
        return sum(f"{{{position}}}" in self.text for position in range(4))


def _least(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """It skips a NaN, and -0.0 is less than 0.0."""
    return np.where((a == b) & np.signbit(a), a, np.where(a == b, b, np.fmin(a, b)))


def _greatest(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where((a == b) & np.signbit(a), b, np.where(a == b, a, np.fmax(a, b)))


def _count(b: np.ndarray) -> np.ndarray:
    return b & (8 * b.itemsize - 1)


OPERATIONS = {
    "min": Operation("min({0}, {1})", _least, commutes=True),
    "max": Operation("max({0}, {1})", _greatest, commutes=True),
    "add": Operation("({0} + {1})", np.add, commutes=True),
    "subtract": Operation("({0} - {1})", np.subtract),
    "multiply": Operation("({0} * {1})", np.multiply, commutes=True),
    "negate": Operation("(-{0})", np.negative),
    "abs": Operation("abs({0})", np.abs),
    "not": Operation("(~{0})", np.invert, takes_floats=False),
    "and": Operation("({0} & {1})", np.bitwise_and, commutes=True, takes_floats=False),
    "or": Operation("({0} | {1})", np.bitwise_or, commutes=True, takes_floats=False),
    "xor": Operation("({0} ^ {1})", np.bitwise_xor, commutes=True, takes_floats=False),
    "shift left": Operation("({0} << {1})", np.left_shift, takes_floats=False),
    "shift right": Operation("({0} >> {1})", np.right_shift, takes_floats=False),
    "shift left, masked": Operation(
        "({0} << ({1} & {mask}))", lambda a, b: a << _count(b), takes_floats=False
    ),
    "shift right, masked": Operation(
        "({0} >> ({1} & {mask}))", lambda a, b: a >> _count(b), takes_floats=False
    ),
    "less": Operation("{T}({0} < {1})", np.less),
    "at least": Operation("{T}({0} >= {1})", np.greater_equal),
    "equal": Operation("{T}({0} == {1})", np.equal, commutes=True),
    "unequal": Operation("{T}({0} != {1})", np.not_equal, commutes=True),
    "select": Operation("cuda.selp({0} < {1}, {2}, {3})", lambda a, b, c, d: np.where(a < b, c, d)),
    "keep": Operation("cuda.selp({0} > {1}, {0}, {2})", lambda a, b, c: np.where(a > b, a, c)),
    "lesser": Operation("cuda.selp({0} < {1}, {0}, {1})", lambda a, b: np.where(a < b, a, b)),
    "greater": Operation("cuda.selp({0} > {1}, {0}, {1})", lambda a, b: np.where(a > b, a, b)),
    "replace": Operation("cuda.selp({0} == {1}, {2}, {0})", lambda a, b, c: np.where(a == b, c, a)),
}


def cast(values: np.ndarray, dtype: str) -> np.ndarray:
    """A float saturates to an integer, and NaN gives 0."""
    if values.dtype.kind != "f" or dtype not in INTEGERS:
        return values.astype(dtype)
    limits, wide = np.iinfo(dtype), values.astype(np.float64)
    is_low, is_high = wide <= float(limits.min), wide >= float(limits.max)
    result = np.where(is_low | is_high | np.isnan(wide), 0, wide).astype(dtype)
    result[is_low], result[is_high] = limits.min, limits.max
    return result


def _from_libm(name: str, number: type) -> np.ufunc:
    function = ctypes.CFUNCTYPE(number, number, number, number)((name, ctypes.CDLL("libm.so.6")))
    return np.frompyfunc(function, 3, 1)


_FMA = {4: _from_libm("fmaf", ctypes.c_float), 8: _from_libm("fma", ctypes.c_double)}


def fused(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """a * b + c, rounded once. For float16, what float64 rounds off is never near a tie."""
    if a.dtype == np.float16:
        return (a.astype(np.float64) * b + c).astype(a.dtype)
    return _FMA[a.itemsize](a, b, c).astype(a.dtype)


def edges(dtype: str) -> np.ndarray:
    if dtype in INTEGERS:
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).bits
        numbers = {0, 1, 2, -1, -2, bits - 1, bits, low, low + 1, high - 1, high}
        numbers |= {high // 2, high // 2 + 1}
        numbers |= {n for p in (7, 8, 15, 16, 31, 32) for n in (2**p - 1, 2**p, -(2**p))}
        return np.array(sorted(n for n in numbers if low <= n <= high), dtype)
    limits = np.finfo(dtype)
    sizes = [0, 0.5, 1, 1.5, 2, np.inf, limits.max, limits.tiny, limits.smallest_subnormal]
    sizes += [2.0**p for p in (7, 8, 15, 16, 31, 32, 63, 64) if p < limits.maxexp]
    return np.array([np.nan, *sizes, *(-float(size) for size in sizes)], dtype)


def operands(dtype: str, count: int, rng: np.random.Generator) -> np.ndarray:
    """Edges, small numbers and any bits, but no signalling NaN."""
    any_bits = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    if dtype in INTEGERS:
        small = rng.integers(-70, 70, count).astype(dtype)
        ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1], dtype)
    else:
        any_bits = np.where(np.isnan(any_bits), np.nan, any_bits)
        small = rng.normal(0, 50, count).astype(dtype)
        ends = np.array([np.nan, 0.0, -0.0, 1], dtype)
    kinds = [rng.choice(ends, count), rng.choice(edges(dtype), count), small, any_bits]
    return np.choose(rng.choice(4, count, p=[0.15, 0.35, 0.25, 0.25]), kinds)
