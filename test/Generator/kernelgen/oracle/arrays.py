"""NumPy's arrays, with the differences of docs/numpy.md, that report what is read and written."""

import operator
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import scalars
from .unspecified import Accesses, Unspecified

_LARGEST_NEW_ARRAY = 2000


class Array:
    """`places` numbers the elements of an argument, and is sliced along with `values`."""

    def __init__(self, values: np.ndarray, places: Any = None, accesses: Any = None) -> None:
        self.values = values
        self.places: np.ndarray | None = places
        self.accesses: Accesses = accesses

    shape = property(lambda self: self.values.shape)
    size = property(lambda self: self.values.size)
    T = property(lambda self: self.derived(np.transpose))

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(len(self)))

    def note(self, kind: str, key: Any = ...) -> None:
        if self.places is not None:
            places = self.places[key]
            self.accesses.note(kind, places.ravel().tolist() if places.ndim else [int(places)])

    def derived(self, take: Callable[[np.ndarray], np.ndarray]) -> "Array":
        values = take(self.values)
        if values.size and not np.may_share_memory(values, self.values):
            self.note("read")
            return new(values)
        return Array(values, None if self.places is None else take(self.places), self.accesses)

    def __getitem__(self, key: Any) -> Any:
        key, selects = _plain_key(key)
        found = self.values[key]
        if selects or not isinstance(found, np.ndarray):
            self.note("read", key)
            return new(found)
        return Array(found, None if self.places is None else self.places[key], self.accesses)

    def __setitem__(self, key: Any, value: Any) -> None:
        key, _ = _plain_key(key)
        self.values[key] = converted(read(value), self.values.dtype)
        self.note("write", key)

    def reshape(self, *shape: int) -> "Array":
        return self.derived(lambda values: values.reshape(*shape))

    def view(self, dtype: Any) -> "Array":
        """As a type of the same size."""
        return Array(self.values.view(dtype), self.places, self.accesses)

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
    if values.dtype.kind != "f" or dtype.kind not in "iu":
        return values.astype(dtype)
    return np.array([scalars.cast(x, dtype) for x in values.flat], dtype).reshape(values.shape)


def _apply(symbol: str, a: Any, b: Any) -> np.ndarray:
    result = scalars.OPERATORS[symbol](a, b)
    if symbol == "/" and np.any(b == 0):
        raise Unspecified("the sign of a zero")
    if symbol == "*" and result.dtype.kind == "f":
        factors = (np.broadcast_to(np.asarray(x, result.dtype), result.shape) for x in (a, b))
        for three in zip(*(x.ravel().tolist() for x in (*factors, result)), strict=True):
            scalars.require_exact_product(*three)
    return result


def binary(symbol: str, a: Any, b: Any) -> Array:
    return new(_apply(symbol, read(a), read(b)))


def unary(symbol: str, a: Array) -> Array:
    return new((operator.neg if symbol == "-" else operator.invert)(read(a)))


def _sum_in_order(values: np.ndarray, axis: int | None = None) -> Any:
    if values.dtype.kind != "f" or not values.size:
        return values.sum(axis)
    return values.cumsum(axis).take(-1, axis or 0)


def _dot(a: np.ndarray, b: np.ndarray) -> Any:
    result = np.dot(a, b)
    return _sum_in_order(_apply("*", a, b)) if result.dtype.kind == "f" else result


def _full(shape: Any, value: Any, dtype: Any) -> np.ndarray:
    return np.full(shape, converted(value, dtype))


class _Cast:
    """Such as `np.int8`: both a function and a dtype."""

    def __init__(self, name: str) -> None:
        self.dtype = np.dtype(name)

    def __call__(self, value: Any) -> Any:
        return scalars.cast(value, self.dtype)


def _on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **options: new(function(*read(args), **options))


_AS_IN_NUMPY = """abs all any arange argmax argmin concatenate copy count_nonzero cumsum diff max
    maximum min minimum ones prod roll sort where zeros""".split()
_TYPES = "bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64".split()

#: What a kernel knows as `np`.
NUMPY = SimpleNamespace(
    **{name: _on_arrays(getattr(np, name)) for name in _AS_IN_NUMPY},
    **{name: _Cast(name) for name in _TYPES},
    astype=_on_arrays(converted),
    dot=_on_arrays(_dot),
    empty=_on_arrays(np.zeros),
    flip=lambda a: a.derived(np.flip),
    full=_on_arrays(_full),
    sum=_on_arrays(_sum_in_order),
)
