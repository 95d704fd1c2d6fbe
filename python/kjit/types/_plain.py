"""The types of numbers, arrays and tuples."""

from __future__ import annotations

import builtins
import collections
import importlib
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from kjit import _native

_TIME_UNITS = tuple(_native.time_units())


class Type:
    """A type is its name: two with one name are equal."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> builtins.bool:
        is_type = isinstance(other, Type) or type(other).__module__.startswith("numba.")
        return is_type and self.name == getattr(other, "name", None)

    def __hash__(self) -> int:
        return hash(self.name)

    def __call__(self, *args: Any) -> Any:
        return Signature(self, args)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> Array:
        axes = axes if isinstance(axes, tuple) else (axes,)
        if not all(isinstance(axis, slice) for axis in axes):
            raise KeyError(f"an array type has ':' or '::1' for each axis, as in {self}[:, ::1]")
        layout = "C" if not axes or axes[-1].step == 1 else "F" if axes[0].step == 1 else "A"
        return Array(self, len(axes), layout)


class NoneType(Type):
    pass


def _dtype_named(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    try:
        dtype: np.dtype[Any] = np.dtype(importlib.import_module("ml_dtypes").bfloat16)
    except ImportError:
        raise TypeError("NumPy has no bfloat16 of its own; install ml_dtypes") from None
    return dtype


class _Scalar(Type):
    def __call__(self, *args: Any) -> Any:
        """Casts a number; with types, makes a signature."""
        if len(args) == 1 and isinstance(args[0], int | float | complex | np.generic):
            return np.array(args[0]).astype(self.dtype)[()]
        return super().__call__(*args)

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy looks here, so the type can stand for a dtype."""
        return _dtype_named(self.name)

    @property
    def bitwidth(self) -> int:
        return self.dtype.itemsize * 8


class Boolean(_Scalar):
    pass


class Number(_Scalar):
    pass


class Integer(Number):
    @property
    def signed(self) -> builtins.bool:
        return self.dtype.kind == "i"

    @property
    def minval(self) -> int:
        return int(np.iinfo(self.dtype).min)

    @property
    def maxval(self) -> int:
        return int(np.iinfo(self.dtype).max)


class Float(Number):
    pass


class Bfloat16(Number):
    @property
    def bitwidth(self) -> int:
        return 16


class Complex(Number):
    @property
    def underlying_float(self) -> Float:
        return Float(f"float{self.bitwidth // 2}")


class _Time(_Scalar):
    """`unit` is NumPy's symbol, such as "D" or "ns"; "" takes that of whatever it meets."""

    def __init__(self, family: str, unit: str) -> None:
        if unit not in _TIME_UNITS:
            raise ValueError(f"a unit of time is one of {_TIME_UNITS}, not {unit!r}")
        self.unit = unit
        super().__init__(f"{family}[{unit}]")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.name.removesuffix("[]"))


class NPDatetime(_Time):
    def __init__(self, unit: str) -> None:
        super().__init__("datetime64", unit)


class NPTimedelta(_Time):
    def __init__(self, unit: str) -> None:
        super().__init__("timedelta64", unit)


_CLASSES = {"b": Boolean, "i": Integer, "u": Integer, "f": Float, "V": Bfloat16, "c": Complex}
#: By NumPy's name, which is also the compiler's.
_SCALARS: dict[str, Any] = {name: _CLASSES[kind](name) for name, kind in _native.number_types()}
_SCALARS |= {
    kind.name.removesuffix("[]"): kind
    for kind in (time(unit) for time in (NPDatetime, NPTimedelta) for unit in _TIME_UNITS)
}


class Array(Type):
    """`layout` is "C", "F", or "A" for any strides."""

    def __init__(self, dtype: Type, ndim: int, layout: str, readonly: builtins.bool = False):
        if layout not in ("C", "F", "A"):
            raise ValueError(f"the layout must be 'C', 'F' or 'A', not {layout!r}")
        self.dtype, self.ndim, self.layout, self.mutable = dtype, ndim, layout, not readonly
        super().__init__(f"{'readonly ' if readonly else ''}array({dtype}, {ndim}d, {layout})")


class BaseTuple(Type):
    types: tuple[Type, ...]

    def __len__(self) -> int:
        return len(self.types)

    def __iter__(self) -> Iterator[Type]:
        return iter(self.types)

    @staticmethod
    def from_types(types: Iterable[Type], pyclass: type | None = None) -> BaseTuple:
        items = tuple(types)
        is_uniform = len(set(items)) == 1
        if not pyclass or not hasattr(pyclass, "_fields"):
            return UniTuple(items[0], len(items)) if is_uniform else Tuple(items)
        if is_uniform:
            return NamedUniTuple(items[0], len(items), pyclass)
        return NamedTuple(items, pyclass)


class Tuple(BaseTuple):
    def __init__(self, types: Iterable[Type]) -> None:
        self.types = tuple(types)
        super().__init__(f"Tuple({', '.join(map(str, self.types))})")


class UniTuple(BaseTuple):
    def __init__(self, dtype: Type, count: int) -> None:
        self.dtype, self.count, self.types = dtype, count, (dtype,) * count
        super().__init__(f"UniTuple({dtype} x {count})")


_labels: weakref.WeakKeyDictionary[type, str] = weakref.WeakKeyDictionary()
_classes: weakref.WeakValueDictionary[str, type] = weakref.WeakValueDictionary()
_uses_of_names: collections.Counter[str] = collections.Counter()


def label_of(cls: type) -> str:
    """The compiler knows a class by its name, so each class gets a name of its own."""
    if cls not in _labels:
        _uses_of_names[cls.__name__] += 1
        count = _uses_of_names[cls.__name__]
        label = _labels.setdefault(cls, cls.__name__ + (f"#{count}" if count > 1 else ""))
        _classes[label] = cls
    return _labels[cls]


def class_labelled(label: str) -> type:
    if label not in _classes:
        raise TypeError(f"no class named {label!r} is known; give the class itself")
    return _classes[label]


class _OfClass(Type):
    """A label holds only within a process, so a pickle leaves it out."""

    _arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments


class BaseNamedTuple(BaseTuple, _OfClass):
    def __init__(self, types: Iterable[Type], cls: Any) -> None:
        self.types, self.fields, self.instance_class = tuple(types), tuple(cls._fields), cls
        if len(self.types) != len(self.fields):
            raise ValueError(f"{cls.__name__} has {len(self.fields)} fields, not {len(self.types)}")
        self.count = len(self.types)
        is_uniform = len(set(self.types)) == 1
        items = f"{self.types[0]} x {self.count}" if is_uniform else ", ".join(map(str, self.types))
        super().__init__(f"{label_of(cls)}({items})")


class NamedTuple(BaseNamedTuple):
    def __init__(self, types: Iterable[Type], cls: type) -> None:
        super().__init__(types, cls)
        self._arguments = (self.types, cls)


class NamedUniTuple(BaseNamedTuple):
    def __init__(self, dtype: Type, count: int, cls: type) -> None:
        super().__init__((dtype,) * count, cls)
        self.dtype, self._arguments = dtype, (dtype, count, cls)


class Literal(Type):
    """The type of one value, which an overload can read."""

    literal_value: Any


class IntegerLiteral(Literal, Integer):
    def __init__(self, value: int) -> None:
        self.literal_value = value
        super().__init__(f"Literal[int]({value})")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.int64)


class StringLiteral(Literal):
    def __init__(self, value: str) -> None:
        self.literal_value = value
        super().__init__(f"Literal[str]({value})")


class NumberClass(Type):
    """The type of `np.float32` as an argument."""

    def __init__(self, instance_type: Type) -> None:
        self.instance_type = self.dtype = instance_type
        super().__init__(f"class({instance_type})")


class Signature:
    def __init__(self, return_type: Type, args: Iterable[Type]) -> None:
        self.return_type, self.args = return_type, tuple(args)

    def __repr__(self) -> str:
        return f"{self.args} -> {self.return_type}"

    def __eq__(self, other: object) -> builtins.bool:
        return repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))
