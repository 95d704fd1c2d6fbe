"""NumPy's arrays, with the differences of docs/numpy.md, that report what is read and written."""

import functools
import operator
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..dtypes import BFLOAT16, FLOAT32, HALVES, is_inexact, kind
from . import scalars
from .unspecified import Raised, Unspecified

_LARGEST_NEW_ARRAY = 2000


class Array:
    """`places` numbers the elements of an argument, and is sliced along with `values`."""

    def __init__(self, values: np.ndarray, places: Any = None, report: Any = None) -> None:
        self.values = values
        self.places: np.ndarray | None = places
        self.report: Callable[[str, list[int]], None] = report

    shape = property(lambda self: self.values.shape)
    size = property(lambda self: self.values.size)
    T = property(lambda self: self.derived(np.transpose))
    real = property(lambda self: Array(self.values.real, self.places, self.report))
    imag = property(lambda self: Array(self.values.imag, self.places, self.report))

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(len(self)))

    def note(self, kind: str, key: Any = ...) -> None:
        if self.places is not None:
            places = self.places[key]
            self.report(kind, places.ravel().tolist() if places.ndim else [int(places)])

    def derived(self, take: Callable[[np.ndarray], np.ndarray]) -> "Array":
        values = take(self.values)
        if values.size and not np.may_share_memory(values, self.values):
            self.note("read")
            return new(values)
        return Array(values, None if self.places is None else take(self.places), self.report)

    def __getitem__(self, key: Any) -> Any:
        key, selects = _plain_key(key)
        found = self.values[key]
        if selects or not isinstance(found, np.ndarray):
            self.note("read", key)
            return new(found)
        return Array(found, None if self.places is None else self.places[key], self.report)

    def __setitem__(self, key: Any, value: Any) -> None:
        key, _ = _plain_key(key)
        self.values[key] = converted(read(value), self.values.dtype)
        self.note("write", key)

    def reshape(self, *shape: int) -> "Array":
        return self.derived(lambda values: values.reshape(*shape))

    def view(self, dtype: Any) -> "Array":
        """As a type of the same size."""
        return Array(self.values.view(dtype), self.places, self.report)

    def ravel(self) -> "Array":
        return self.derived(np.ravel)

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self) -> None:
        self[...] = NUMPY.sort(self)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda *args, **options: getattr(NUMPY, name)(self, *args, **options)


def _plain_key(key: Any) -> tuple[Any, bool]:
    """The key as NumPy takes it, and whether it selects a copy."""
    if type(key) is int:
        return key, False
    items = key if isinstance(key, tuple) else (key,)
    if any(isinstance(item, np.uint64) and item >= 2**63 for item in items):
        raise IndexError
    return tuple(map(read, items)), any(isinstance(item, Array) for item in items)


def read(value: Any) -> Any:
    if isinstance(value, Array):
        value.note("read")
        return value.values
    return tuple(map(read, value)) if isinstance(value, tuple) else value


def new(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return values
    if values.size > _LARGEST_NEW_ARRAY:
        raise Unspecified("too much work")
    return Array(values.copy("C"))


def converted(values: Any, dtype: Any) -> Any:
    """A copy, in which floats saturate."""
    dtype = np.dtype(dtype)
    if not isinstance(values, np.ndarray):
        return scalars.cast(values, dtype)
    source = values.dtype
    if source.kind == "c" and dtype.kind not in "bc":
        raise TypeError(f"no kernel may convert {source} to {dtype}")
    saturates = kind(source) == "f" and dtype.kind in "iu"
    if source == dtype or not (saturates or BFLOAT16 in (source, dtype)):
        return values.astype(dtype)
    return np.array([scalars.cast(x, dtype) for x in values.flat], dtype).reshape(values.shape)


def promoted(*operands: Any) -> tuple[Any, ...]:
    """In their common type, if any is inexact. NumPy is left to do the rest."""
    types = [getattr(operand, "dtype", operand) for operand in operands]
    if not any(is_inexact(scalars.dtype_of(operand)) for operand in operands):
        return operands
    dtype = scalars.common_type(*types)
    return tuple(converted(operand, dtype) for operand in operands)


def _of_pair(function: Callable[[Any, Any], Any], a: Any, b: Any) -> np.ndarray:
    try:
        return function(*promoted(a, b))
    except OverflowError:
        raise Raised(OverflowError) from None


def _apply(symbol: str, a: Any, b: Any) -> np.ndarray:
    def operate(a: Any, b: Any) -> np.ndarray:
        if is_inexact(scalars.dtype_of(a)):
            return scalars.inexact_result(symbol, a, b)
        return scalars.OPERATORS[symbol](a, b)

    return _of_pair(operate, a, b)


def binary(symbol: str, a: Any, b: Any) -> Array:
    return new(_apply(symbol, read(a), read(b)))


def unary(symbol: str, a: Array) -> Array:
    return new((operator.neg if symbol == "-" else operator.invert)(read(a)))


def in_single(function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a function of operands of one type compute 16-bit floats in float32."""

    def call(*args: Any, **options: Any) -> Any:
        half = scalars.dtype_of(args[0])
        if half not in HALVES:
            return function(*args, **options)
        result = function(*(converted(arg, FLOAT32) for arg in args), **options)
        return converted(result, half) if scalars.dtype_of(result) == FLOAT32 else result

    return call


@in_single
def _sum_in_order(values: np.ndarray, axis: int | None = None) -> Any:
    if not is_inexact(values.dtype) or not values.size:
        return values.sum(axis)
    return values.cumsum(axis).take(-1, axis or 0)


def _dot(a: np.ndarray, b: np.ndarray) -> Any:
    a, b = promoted(a, b)
    return _sum_in_order(_apply("*", a, b)) if is_inexact(a.dtype) else np.dot(a, b)


def _where(mask: np.ndarray, a: np.ndarray, b: Any) -> np.ndarray:
    if type(b) is int and a.dtype.kind in "iu" and int(scalars.cast(b, a.dtype)) != b:
        raise Unspecified("a literal on which NumPy's versions differ")
    return np.where(mask, *promoted(a, b))


def _full(shape: Any, value: Any, dtype: Any) -> np.ndarray:
    return np.full(shape, converted(value, dtype))


class _Cast:
    """Such as `np.int8`: both a function and a dtype."""

    def __init__(self, name: str) -> None:
        self.dtype = np.dtype(name)

    def __call__(self, value: Any) -> Any:
        return scalars.cast(value, self.dtype)


def on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **options: new(function(*read(args), **options))


_MOVING = "arange conj copy ones roll zeros".split()
_COMPUTING = """abs all any argmax argmin ceil count_nonzero cumsum floor isfinite isnan max min
    prod rint sort sqrt trunc""".split()
_TYPES = """bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64
    complex64 complex128""".split()

BFLOAT16_CAST = _Cast("bfloat16")
#: The functions of `np` that have one right result.
NUMPY = SimpleNamespace(
    **{name: on_arrays(getattr(np, name)) for name in _MOVING},
    **{name: on_arrays(in_single(getattr(np, name))) for name in _COMPUTING},
    **{name: _Cast(name) for name in _TYPES},
    astype=on_arrays(converted),
    concatenate=on_arrays(lambda parts: np.concatenate(promoted(*parts))),
    dot=on_arrays(_dot),
    empty=on_arrays(np.zeros),
    flip=lambda a: a.derived(np.flip),
    full=on_arrays(_full),
    maximum=on_arrays(functools.partial(_of_pair, in_single(np.maximum))),
    minimum=on_arrays(functools.partial(_of_pair, in_single(np.minimum))),
    sum=on_arrays(_sum_in_order),
    where=on_arrays(_where),
)
