"""A call that came to one launch is remembered, and python/src/Plans.cpp repeats it."""

from __future__ import annotations

import abc
import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from kjit import _native
from kjit._runtime.array import DeviceNDArray
from kjit._runtime.context import get_context
from kjit._runtime.conversions import Weak
from kjit._runtime.interop import as_device_array
from kjit._runtime.layout import Ints

from .operands import DType, Operand, is_on_device


class Launch(NamedTuple):
    kernel: _native.Dispatcher
    grid: Ints
    block: Ints
    arguments: tuple[Any, ...]

    def start(self, stream: Any) -> None:
        self.kernel[self.grid, self.block, stream](*self.arguments)


class Planned(abc.ABC):
    """A ufunc. Its plans are no part of a pickle."""

    nin: int
    nout: int

    @abc.abstractmethod
    def _number_types(self) -> Iterable[DType]:
        """All those of which it matters to a call whether they hold a number's value."""

    @functools.cached_property
    def _plans(self) -> _native.Plans:
        names = sorted({dtype.str for dtype in self._number_types()})
        return _native.Plans(self.nin, self.nout, names, DeviceNDArray, as_device_array)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_plans"}


def _new_result(shape: Ints, strides: Ints, dtype: DType, stream: Any) -> DeviceNDArray:
    return DeviceNDArray._new(get_context(), shape, strides, dtype, stream)


def _is_direct(operand: Operand, placed: Operand) -> bool:
    """Whether the launch got the array itself, or a number that a cast converts."""
    if is_on_device(placed):
        return placed is operand
    are_numbers = {placed.dtype.kind, operand.dtype.kind} <= set("biufc")
    return bool(operand.dtype.isnative and (are_numbers or placed.dtype == operand.dtype))


def remember(
    known: _native.Plans,
    launch: Launch,
    inputs: Sequence[Operand],
    read: Sequence[Operand],
    given: Sequence[Operand | None],
    written: Sequence[DeviceNDArray],
) -> None:
    """`read` and `written` are what stood for the inputs and for the given outputs."""
    if launch.kernel.extensions or not all(map(_is_direct, inputs, read)):
        return
    operands = [
        each if is_on_device(each) else each.item() if isinstance(each, Weak) else each[()]
        for each in inputs
    ]
    if all(output is None for output in given):
        makers = (functools.partial(_new_result, a.shape, a.strides, a.dtype) for a in written)
        known.remember(tuple(operands), *launch, tuple(makers), ())
    elif all(map(_is_direct, given, written)):
        attributes = tuple(array._attributes_of_view() for array in written)
        known.remember((*operands, *written), *launch, (), attributes)
