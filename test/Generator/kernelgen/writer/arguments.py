"""A kernel's parameters, and where their arrays lie: strided, misaligned, or on each other."""

import numpy as np

from ..case import Buffer, Number, View
from .values import Array, Dice, Scalar, Shape

#: Elements around a buffer's views, in which a stray write shows. It keeps the alignment.
_MARGIN = 16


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
        self._tidy = dice.chance(0.45)

    def number(self, name: str, dtype: np.dtype, value: int | float) -> Scalar:
        self.values[name] = Number(dtype.name, value)
        is_small = dtype.kind == "i" and abs(value) < 2**30
        return Scalar(name, dtype, (value, value) if is_small else None)

    def array(self, name: str, dtype: np.dtype, shape: Shape, style: str = "") -> Array:
        self.values[name] = self._laid_out(self._new_buffer(dtype, style), shape)
        return Array(name, dtype, shape)

    def plain(self, name: str, dtype: np.dtype, shape: tuple[int, int]) -> None:
        self.values[name] = View(self._new_buffer(dtype, "zero"), 0, shape, (shape[1], 1))

    def shifted(self, name: str, other: Array, elements: int) -> Array:
        """The layout of `other`, so many elements further along its first axis."""
        view = self.values[other.text]
        self.values[name] = view._replace(offset=view.offset + elements * view.strides[0])
        return Array(name, other.dtype, other.shape)

    def interleaved(self, name: str, other: Array) -> Array:
        """Spreads `other` out, and takes the gaps."""
        view = self.values[other.text]
        view = view._replace(strides=tuple(2 * stride for stride in view.strides))
        self.values[other.text], self.values[name] = view, view._replace(offset=view.offset + 1)
        return Array(name, other.dtype, other.shape)

    def broadcast(self, array: Array) -> None:
        view = self.values[array.text]
        self.values[array.text] = view._replace(strides=(0, *view.strides[1:]))

    def column(self, name: str, matrix: Array, column: int) -> Array:
        buffer, offset, shape, strides = self.values[matrix.text]
        self.values[name] = View(buffer, offset + column * strides[1], shape[:1], strides[:1])
        return Array(name, matrix.dtype, shape[:1])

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
        if not style and dtype.kind == "f":
            style = "edges" if dice.chance(0.08) else "rough" if dice.rough else "small"
        style = style or dice.choice(["small", "small", "small", "rough", "edges"])
        self._buffers.append(Buffer(dtype.name, 0, style, dice.getrandbits(32)))
        return len(self._buffers) - 1

    def _laid_out(self, buffer: int, shape: Shape) -> View:
        dice = self.dice
        is_tidy = self._tidy or dice.chance(0.3)
        is_contiguous = is_tidy or dice.chance(0.4)
        axes = range(len(shape))[:: -1 if is_tidy or dice.chance(0.75) else 1]
        strides, pitch = [0] * len(shape), 1
        for axis in axes:
            strides[axis] = pitch * (1 if is_contiguous else dice.choice([1, 1, -1, 2, -2]))
            pitch = abs(strides[axis]) * max(shape[axis], 1)
            pitch += 0 if is_contiguous else dice.choice([0, 1, 4])
        view = View(buffer, 0, shape, tuple(strides))
        return view._replace(offset=(0 if is_tidy else dice.randint(0, 3)) - _reach(view)[0])

    def finished(self) -> tuple[tuple[Buffer, ...], tuple[View | Number, ...]]:
        """Gives each buffer room for its views."""
        buffers, values = [], dict(self.values)
        for number, buffer in enumerate(self._buffers):
            views = {k: v for k, v in values.items() if isinstance(v, View) and v.buffer == number}
            lows, highs = zip(*map(_reach, views.values()), strict=True)
            shift = _MARGIN - min(lows) // _MARGIN * _MARGIN
            values |= {k: v._replace(offset=v.offset + shift) for k, v in views.items()}
            buffers.append(buffer._replace(size=max(highs) + shift + _MARGIN))
        return tuple(buffers), tuple(values.values())
