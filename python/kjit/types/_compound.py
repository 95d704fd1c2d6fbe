"""The types of records, fixed-size strings, pointers, enums and vectors."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any
from typing import NamedTuple as _NamedTuple

import numpy as np

from kjit import _native

from ._plain import _SCALARS, Array, Type, _OfClass, label_of

# Pickles stored by 0.1.0 look for these two here.
from ._plain import NamedTuple as NamedTuple  # isort: skip
from ._plain import NamedUniTuple as NamedUniTuple  # isort: skip


class EnumMember(_OfClass):
    """`dtype` is the type of the member's value."""

    _family = "Enum"

    def __init__(self, cls: type, dtype: Type) -> None:
        self.instance_class = cls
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


def _vectors() -> dict[str, VectorType]:
    names_in_c = _native.names_in_c()
    vectors = (
        VectorType(_SCALARS[base], count, [f"{c}{count}" for c, own in names_in_c if own == base])
        for base in dict.fromkeys(base for _, base in names_in_c)
        for count in (1, 2, 3, 4)
    )
    return {vector.name: vector for vector in vectors}


_VECTORS = _vectors()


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
