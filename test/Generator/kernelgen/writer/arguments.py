"""A kernel's parameters, and where their arrays lie: strided, misaligned, or on each other.

An array may also be a field of an array of records, which is then the argument.
"""

import math
import re

import numpy as np

from ..case import Buffer, Number, View
from ..dtypes import BOOL, COMPLEX128, FLOAT64, INT64, is_inexact, named
from .records import any_record_name, field_of, record_name
from .values import Array, Dice, Scalar, Shape

#: Elements around a buffer's views, in which a stray write shows. It keeps the alignment.
_MARGIN = 16
_IN_PYTHON = {BOOL: "bool", INT64: "int", FLOAT64: "float", COMPLEX128: "complex"}


def _reach(view: View) -> tuple[int, int]:
    """The first element, and the one after the last."""
    steps = [max(n - 1, 0) * stride for n, stride in zip(view.shape, view.strides, strict=True)]
    low, high = sum(min(step, 0) for step in steps), sum(max(step, 0) for step in steps)
    return view.offset + low, view.offset + high + 1


class Arguments:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.values: dict[str, View | Number] = {}
        self._buffers: list[Buffer] = []
        #: Some launches have only aligned C arrays, since the fastest variants need all to be so.
        self.is_tidy = dice.chance(0.45)
        #: Whether several arrays may be fields of the same records.
        self.shares_records = True
        self._packed = dice.chance(0.4)
        #: For the arrays that are fields, which one.
        self._fields: dict[str, str] = {}
        #: For the buffers that hold those, the types of the fields so far.
        self._field_types: dict[int, list[str]] = {}

    def number(self, name: str, dtype: np.dtype, value: complex) -> Scalar:
        is_weak = dtype in _IN_PYTHON and self.dice.chance(0.6)
        self.values[name] = Number(f"Python {_IN_PYTHON[dtype]}" if is_weak else dtype.name, value)
        is_small = dtype.kind == "i" and abs(value) < 2**30
        return Scalar(name, dtype, (value, value) if is_small else None, is_weak)

    def array(
        self, name: str, dtype: np.dtype, shape: Shape, style: str = "", atomic: bool = False
    ) -> Array:
        dice = self.dice
        if not dice.records or dice.chance(0.25) or (atomic and self._packed):
            self.values[name] = self._laid_out(self._new_buffer(dtype, style), shape)
            return Array(name, dtype, shape)
        alike = [self.values[other] for other in self._fields if self.values[other].shape == shape]
        if alike and self.shares_records and dice.chance(0.6):
            self.values[name] = view = dice.choice(alike)
        else:
            self.values[name] = view = self._laid_out(self._new_buffer(dtype, style), shape)
            self._field_types[view.buffer] = [dice.choice(dice.dtypes).name]
        self._fields[name] = f"f{len(self._field_types[view.buffer])}"
        self._field_types[view.buffer].append(dtype.name)
        return Array(name, dtype, shape)

    def takes_atomics(self, array: Array) -> bool:
        return not (self._packed and array.text in self._fields)

    def records(self, name: str, shape: Shape) -> np.dtype:
        record = any_record_name(self.dice, self._packed)
        buffer = self._new_buffer(FLOAT64, "")
        self._buffers[buffer] = self._buffers[buffer]._replace(dtype=record)
        self.values[name] = self._laid_out(buffer, shape)
        return named(record)

    def plain(self, name: str, dtype: np.dtype, shape: Shape, style: str) -> None:
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        self.values[name] = View(self._new_buffer(dtype, style), 0, shape, strides)

    def _within(self, other: Array, name: str, view: View) -> Array:
        self.values[name] = view
        if other.text in self._fields:
            self._fields[name] = self._fields[other.text]
        return Array(name, other.dtype, view.shape)

    def shifted(self, name: str, other: Array, elements: int) -> Array:
        """The layout of `other`, so many elements further along its first axis."""
        view = self.values[other.text]
        offset = view.offset + elements * view.strides[0]
        return self._within(other, name, view._replace(offset=offset))

    def interleaved(self, name: str, other: Array) -> Array:
        """Spreads `other` out, and takes the gaps."""
        view = self.values[other.text]
        view = view._replace(strides=tuple(2 * stride for stride in view.strides))
        self.values[other.text] = view
        return self._within(other, name, view._replace(offset=view.offset + 1))

    def reorder(self, array: Array, order: list[int]) -> None:
        """Lays it out anew. `order` has its axes from the coarsest in memory to the finest."""
        view = self.values[array.text]
        self.values[array.text] = self._laid_out(view.buffer, view.shape, order)

    def pad(self, array: Array, order: list[int]) -> None:
        """As `reorder`, but as a part of a larger array, whose rows are often aligned."""
        dice, view = self.dice, self.values[array.text]
        strides, pitch = [0] * len(order), dice.choice([1] * 6 + [2, -1])
        for axis in reversed(order):
            strides[axis] = pitch
            pitch = abs(pitch) * view.shape[axis] + 1
            pitch = (pitch + -pitch % dice.choice([16, 16, 4, 1])) * dice.choice([1, 1, 1, -1])
        self.values[array.text] = view._replace(
            offset=dice.choice([0, 0, 0, 1, 2]), strides=tuple(strides)
        )

    def set_stride(self, array: Array, axis: int, stride: int) -> None:
        view = self.values[array.text]
        strides = (*view.strides[:axis], stride, *view.strides[axis + 1 :])
        self.values[array.text] = view._replace(strides=strides)

    def broadcast(self, array: Array) -> None:
        self.set_stride(array, 0, 0)

    def column(self, name: str, matrix: Array, column: int) -> Array:
        buffer, offset, shape, strides = self.values[matrix.text]
        view = View(buffer, offset + column * strides[1], shape[:1], strides[:1])
        return self._within(matrix, name, view)

    def overlapping(self, dtype: np.dtype, shapes: dict[str, Shape], rows: int | None) -> None:
        """Arrays in one buffer. With `rows` they get a first axis, along which none overlap."""
        buffer = self._new_buffer(dtype, "")
        views = {name: self._laid_out(buffer, shape) for name, shape in shapes.items()}
        if len(views) > 1:
            views = {
                name: view._replace(offset=view.offset + self.dice.choice([0, 0, 1, 2, 4]))
                for name, view in views.items()
            }
        pitch = max(_reach(view)[1] for view in views.values())
        for name, view in views.items():
            if rows is not None:
                view = view._replace(shape=(rows, *view.shape), strides=(pitch, *view.strides))
            self.values[name] = view

    def _new_buffer(self, dtype: np.dtype, style: str) -> int:
        dice = self.dice
        if not style and is_inexact(dtype):
            style = "edges" if dice.chance(0.08) else "rough" if dice.rough else "small"
        style = style or dice.choice(["small", "small", "small", "rough", "edges"])
        self._buffers.append(Buffer(dtype.name, 0, style, dice.getrandbits(32)))
        return len(self._buffers) - 1

    def _laid_out(self, buffer: int, shape: Shape, order: list[int] | None = None) -> View:
        dice = self.dice
        is_tidy = self.is_tidy or dice.chance(0.3)
        is_contiguous = is_tidy or dice.chance(0.4)
        axes = range(len(shape))[:: -1 if is_tidy or dice.chance(0.75) else 1]
        strides, pitch = [0] * len(shape), 1
        for axis in reversed(order) if order else axes:
            strides[axis] = pitch * (1 if is_contiguous else dice.choice([1, 1, -1, 2, -2]))
            pitch = abs(strides[axis]) * max(shape[axis], 1)
            pitch += 0 if is_contiguous else dice.choice([0, 1, 4])
        view = View(buffer, 0, shape, tuple(strides))
        return view._replace(offset=(0 if is_tidy else dice.randint(0, 3)) - _reach(view)[0])

    def with_fields(self, body: list[str], indexes_records: bool) -> list[str]:
        """Takes the fields from their records. Some `x[i]` may become `all_x[i].f1`."""
        dice, head, first_names = self.dice, [], {}
        for name, field in self._fields.items():
            # The same records may come as one argument or as two.
            first = first_names.setdefault(self.values[name], name) if dice.chance(0.7) else name
            if first != name:
                del self.values[name]
            head.append(f"{name} = {field_of(dice, f'all_{first}', field)}")
            if indexes_records and dice.chance(0.6):
                indexed = field_of(dice, rf"all_{first}\1", field)
                body = [re.sub(rf"\b{name}(\[[^][]*\])", indexed, line) for line in body]
        return head + body

    def parameters(self) -> list[str]:
        return [f"all_{name}" if name in self._fields else name for name in self.values]

    def declared(self) -> str | None:
        """A signature that takes arrays of any layout. It has no way to spell records."""
        if self._fields:
            return None
        types = []
        for name, value in self.values.items():
            if isinstance(value, View):
                types.append(
                    f"{self._buffers[value.buffer].dtype}[{', '.join(':' * len(value.shape))}]"
                )
            else:
                # A declared number is never weak.
                dtype = np.dtype(type(value.typed())).name
                self.values[name] = value._replace(dtype=dtype)
                types.append(dtype)
        return f"void({', '.join(types)})".replace("bool", "boolean")

    def finished(self) -> tuple[tuple[Buffer, ...], tuple[View | Number, ...]]:
        """Gives each buffer room for its views."""
        buffers, values = [], dict(self.values)
        for number, buffer in enumerate(self._buffers):
            views = {k: v for k, v in values.items() if isinstance(v, View) and v.buffer == number}
            lows, highs = zip(*map(_reach, views.values()), strict=True)
            shift = _MARGIN - min(lows) // _MARGIN * _MARGIN
            values |= {k: v._replace(offset=v.offset + shift) for k, v in views.items()}
            if fields := self._field_types.get(number):
                buffer = buffer._replace(dtype=record_name(self.dice, self._packed, fields))
            buffers.append(buffer._replace(size=max(highs) + shift + _MARGIN))
        return tuple(buffers), tuple(values.values())
