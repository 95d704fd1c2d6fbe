"""Records, and arrays of them, as docs/types.md has them."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import arrays
from .arrays import Array

is_field = re.compile(r"f\d+").fullmatch


class Records:
    """An array for each field and each gap. With no axes, it is one record."""

    def __init__(self, fields: dict[str, Array], shape: tuple[int, ...]) -> None:
        self.fields, self.shape = fields, shape

    dtype = property(lambda self: self)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        keys = range(len(self)) if self.shape else filter(is_field, self.fields)
        return (self[key] for key in keys)

    def __getitem__(self, key: Any) -> Any:
        if type(key) is str:
            field = self.fields[key]
            return field if field.shape else field[()]
        items = key if type(key) is tuple else (key,)
        fields = {name: field[*items, ...] for name, field in self.fields.items()}
        rank = len(self.shape) - sum(type(item) is not slice for item in items)
        return Records(fields, next(iter(fields.values())).shape[:rank])

    def __setitem__(self, key: Any, value: Any) -> None:
        if type(key) is str:
            self.fields[key][...] = value
        else:
            self[key].fill(value)

    def fill(self, value: Any) -> None:
        names = [*filter(is_field, self.fields)]
        if type(value) is Records:
            values = value.fields
        elif type(value) is tuple:
            values = dict(zip(names, value, strict=True))
        else:
            values = dict.fromkeys(names, value)
        for name, each in values.items():
            self[name] = each

    def copy(self) -> "Records":
        return Records({name: field.copy() for name, field in self.fields.items()}, self.shape)

    def zeros(self, count: int) -> "Records":
        fields = {
            name: Array(np.zeros((count, *field.shape[len(self.shape) :]), field.values.dtype))
            for name, field in self.fields.items()
        }
        return Records(fields, (count,))


def _making_records_too(make: Callable[..., Array]) -> Callable[..., Any]:
    return lambda shape, dtype: dtype.zeros(shape) if type(dtype) is Records else make(shape, dtype)


#: What they change in `np`.
NUMPY = {name: _making_records_too(getattr(arrays.NUMPY, name)) for name in ("empty", "zeros")}
