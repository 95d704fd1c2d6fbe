"""The types of records, fixed-size strings, pointers, named tuples, enums and vectors."""

from __future__ import annotations

import collections
import math
import weakref
from collections.abc import Iterable, Mapping
from typing import Any
from typing import NamedTuple as _NamedTuple

import numpy as np

from ._plain import Array, BaseTuple, Type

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


def named_tuple_of(types: Iterable[Type], cls: type) -> BaseNamedTuple:
    items = tuple(types)
    is_uniform = len(set(items)) == 1
    return NamedUniTuple(items[0], len(items), cls) if is_uniform else NamedTuple(items, cls)


class EnumMember(_OfClass):
    """`dtype` is the type of the member's value."""

    _family = "Enum"

    def __init__(self, cls: type | str, dtype: Type) -> None:
        self.instance_class = class_labelled(cls) if isinstance(cls, str) else cls
        self.dtype, self._arguments = dtype, (self.instance_class, dtype)
        super().__init__(f"{self._family}<{dtype}>({label_of(self.instance_class)})")


class IntEnumMember(EnumMember):
    _family = "IntEnum"


class VectorType(Type):
    """`cuda.float32x4`. In a kernel, calling it makes a vector."""

    def __init__(self, base_type: Type, num_elements: int, aliases: Iterable[str]) -> None:
        self.base_type, self.num_elements, self.aliases = base_type, num_elements, list(aliases)
        self.attr_names = list("xyzw"[:num_elements])
        super().__init__(f"{base_type}x{num_elements}")

    @property
    def user_facing_object(self) -> VectorType:
        return self


class CPointer(Type):
    def __init__(self, dtype: Type) -> None:
        self.dtype = dtype
        super().__init__(f"{dtype}*")


class RawPointer(Type):
    pass


class CharSeq(Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"[char x {count}]")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"S{self.count}")


class UnicodeCharSeq(Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"[unichr x {count}]")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"U{self.count}")


class NestedArray(Array):
    """A record's field that has a shape."""

    def __init__(self, dtype: Type, shape: Iterable[int]) -> None:
        self.shape: tuple[int, ...] = tuple(shape)
        if isinstance(dtype, NestedArray):
            self.shape += dtype.shape
            dtype = dtype.dtype
        super().__init__(dtype, len(self.shape), "C")
        self.nitems = math.prod(self.shape)
        self.name = f"nestedarray({dtype}, {self.shape})"


def _format_of(kind: Any) -> np.dtype[Any]:
    if isinstance(kind, NestedArray):
        return np.dtype((_format_of(kind.dtype), kind.shape))
    own: np.dtype[Any] = kind.dtype
    return own


class RecordField(_NamedTuple):
    type: Type
    offset: int


class Record(Type):
    """`fields` are pairs of a name and a dict with "type" and "offset"."""

    def __init__(
        self, fields: Iterable[tuple[str, Mapping[str, Any]]], size: int, aligned: bool
    ) -> None:
        self.fields = {name: RecordField(info["type"], info["offset"]) for name, info in fields}
        self.size, self.aligned = size, aligned
        listed = ",".join(
            f"{name}[type={field.type};offset={field.offset}]"
            for name, field in self.fields.items()
        )
        super().__init__(f"Record({listed};{size};{aligned})")

    @classmethod
    def make_c_struct(cls, name_types: Iterable[tuple[str, Type]]) -> Record:
        """With the offsets that a C compiler would choose."""
        pairs = list(name_types)
        layout: Any = np.dtype([(name, _format_of(kind)) for name, kind in pairs], align=True)
        fields = [(name, {"type": kind, "offset": layout.fields[name][1]}) for name, kind in pairs]
        return cls(fields, layout.itemsize, aligned=True)

    def __len__(self) -> int:
        return len(self.fields)

    def offset(self, key: str) -> int:
        return self.fields[key].offset

    def typeof(self, key: str) -> Type:
        return self.fields[key].type

    @property
    def members(self) -> list[tuple[str, Type]]:
        return [(name, field.type) for name, field in self.fields.items()]

    @property
    def dtype(self) -> np.dtype[Any]:
        layout: Any = {
            "names": list(self.fields),
            "formats": [_format_of(field.type) for field in self.fields.values()],
            "offsets": [field.offset for field in self.fields.values()],
            "itemsize": self.size,
        }
        dtype: np.dtype[Any] = np.dtype(layout, align=self.aligned)
        return dtype
