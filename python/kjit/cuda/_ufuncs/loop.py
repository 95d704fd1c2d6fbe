"""One signature of a ufunc, and the kernels that call its function once for each thread."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kjit import _native, types
from kjit._runtime import copies, layout
from kjit._runtime.layout import Ints
from kjit.cuda.decorators import jit, jit_source
from kjit.cuda.dispatcher import CUDADispatcher

from . import operands, outputs
from .operands import DTypes, Operand

_BLOCK = 256
# Few threads, each with much to do, spread over more multiprocessors in small blocks.
_SMALL_BLOCK = 32
_FEW_THREADS = 1 << 14

_KERNEL = """
def {name}_ufunc({parameters}):
    position = cuda.grid(1)
    if position < {count}:
        {unravel}
        {statement}
"""


def device_function(function: Any, options: dict[str, Any]) -> CUDADispatcher:
    """The ufunc's own copy. All of its kernels share the captures of this."""
    inherited = function.targetoptions if isinstance(function, CUDADispatcher) else {}
    own: CUDADispatcher = jit(function, **(inherited | options | {"device": True}))
    return own


@dataclass
class Loop:
    function: CUDADispatcher
    #: Those of the inputs, and then of the outputs.
    dtypes: DTypes
    #: The rank of what the function gets or gives for each, or None for a number.
    ranks: tuple[int | None, ...]
    inputs: int
    #: Whether the function returns its one output.
    returns: bool
    _kernels: dict[tuple[int, tuple[bool, ...]], CUDADispatcher] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kernels": {}}

    def check(self) -> None:
        """Compiles the likeliest kernel, so that a fault in the function is raised now."""
        count = len(self.dtypes) - self.returns
        try:
            inspect.signature(self.function.py_func).bind(*range(count))
        except TypeError as error:
            name = self.function.__name__
            raise TypeError(f"'{name}' does not fit its signature: {error}") from None
        self._writes = self._find_writes()

    @functools.cached_property
    def _writes(self) -> tuple[bool, ...]:
        """Whether the function may write each input. A pickle stored by 0.1.0 does not say."""
        return self._find_writes()

    def _find_writes(self) -> tuple[bool, ...]:
        overload = self._kernel(1, (False,) * len(self.dtypes)).compile(
            tuple(
                types.Array(types.from_dtype(dtype), 1 + (rank or 0), "C")
                for dtype, rank in zip(self.dtypes, self.ranks, strict=True)
            )
        )
        return tuple(overload._code.written_parameters[: self.inputs])

    def _kernel(self, axes: int, by_value: tuple[bool, ...]) -> CUDADispatcher:
        if (axes, by_value) not in self._kernels:
            options: dict[str, Any] = self.function.targetoptions | {"device": False}
            kernel = jit_source(
                self._text(axes, by_value), namespace={"function": self.function}, **options
            )
            kernel._captures = self.function._captures
            self._kernels[axes, by_value] = kernel
        return self._kernels[axes, by_value]

    def _text(self, axes: int, by_value: tuple[bool, ...]) -> str:
        names = [f"operand{number}" for number in range(len(by_value))]
        index = ", ".join(f"i{axis}" for axis in range(axes))
        items = [
            name if is_value else f"{name}[{index}]" if rank is None else f"{name}[{index}, ...]"
            for name, is_value, rank in zip(names, by_value, self.ranks, strict=True)
        ]
        extents = [f"{names[-1]}.shape[{axis}]" for axis in range(axes)]
        steps = [
            f"position, i{axis} = divmod(position, {extents[axis]})"
            for axis in range(axes - 1, 0, -1)
        ]
        target = f"{items.pop()} = " if self.returns else ""
        name = self.function.__name__
        return _KERNEL.format(
            name=name if name.isidentifier() else "lambda",
            parameters=", ".join(names),
            count=" * ".join(extents),
            unravel="; ".join([*steps, "i0 = position"]),
            statement=f"{target}function({', '.join(items)})",
        )

    def run(
        self,
        shape: Ints,
        cores: Sequence[int],
        inputs: Sequence[Operand],
        given: Sequence[Operand | None],
        output_shapes: Sequence[Ints],
        stream: Any,
    ) -> list[Any]:
        """Calls the function at each index of `shape`. `cores` counts each operand's other axes."""
        _native.stream_handle(stream)
        copies.join_capture(stream, *inputs, *given)
        declared = self.dtypes[self.inputs :]
        self._check(inputs, given, output_shapes)
        dtypes = declared if self.returns else tuple(map(outputs.working_type, given, declared))
        written = [
            outputs.place(*each, stream, is_read=not self.returns)
            for each in zip(given, output_shapes, dtypes, strict=True)
        ]
        if math.prod(shape):
            # An output of a wider kind gets only such values as the declared type has.
            before = {
                number: operands.copy_as(array, array.dtype, stream)
                for number, array in enumerate(written)
                if array.size and array.dtype.kind != declared[number].kind
            }
            read = [self._place(*each, written, stream) for each in enumerate(inputs)]
            self._launch(shape, cores, read + written, stream)
            for number, old in before.items():
                written[number] = outputs.convert_written(
                    written[number], old, declared[number], stream
                )
            for number, operand in enumerate(inputs):
                if self._keeps_writes(number, operand) and not operands.is_on_device(operand):
                    outputs.deliver(read[number], operand, stream)

        to_host = not any(map(operands.is_on_device, [*inputs, *given]))
        results = []
        for array, output in zip(written, given, strict=True):
            if output is None:
                results.append(array.copy_to_host() if to_host else array)
            else:
                outputs.deliver(array, output, stream)
                results.append(output)
        return results

    def _keeps_writes(self, number: int, operand: Operand) -> bool:
        """As in NumPy, the function writes an input itself unless that must be converted."""
        return (
            self._writes[number]
            and operand.dtype == self.dtypes[number]
            and operands.is_writable(operand)
        )

    def _check(
        self, inputs: Sequence[Operand], given: Sequence[Operand | None], shapes: Sequence[Ints]
    ) -> None:
        for output, shape, dtype in zip(given, shapes, self.dtypes[self.inputs :], strict=True):
            if output is not None:
                outputs.check(output, shape, dtype)
        on_host = [output for output in given if isinstance(output, np.ndarray)]
        if any(np.shares_memory(*pair) for pair in itertools.combinations(on_host, 2)):
            raise ValueError("two outputs on the host share memory; pass separate arrays")
        for number, operand in enumerate(() if given else inputs):
            if self._writes[number] and not self._keeps_writes(number, operand):
                raise TypeError(
                    f"'{self.function.__name__}' has no output and writes argument {number + 1}, "
                    f"so give it a device array or a NumPy array of {self.dtypes[number]} that "
                    "is not read-only"
                )

    def _place(self, number: int, operand: Operand, written: list[Any], stream: Any) -> Operand:
        dtype, is_written = self.dtypes[number], self._writes[number]
        if not operands.is_on_device(operand):
            if written and self.ranks[number] is None and not operand.ndim and not dtype.names:
                return operand.astype(dtype)[()]
            return operands.place_input(operand, dtype, stream, is_written)
        place = (operand._address, operand.shape, operand.strides)
        for output in written:
            # A result may replace the very element that it came from, which has been read by then.
            is_same = self.returns and place == (output._address, output.shape, output.strides)
            if not is_same and copies.overlap(operand, output):
                return operands.copy_as(operand, dtype, stream)
        if is_written and not operands.is_writable(operand):
            return operands.copy_as(operand, dtype, stream)
        return operands.place_input(operand, dtype, stream)

    def _launch(self, shape: Ints, cores: Sequence[int], args: list[Operand], stream: Any) -> None:
        numbers = [number for number, arg in enumerate(args) if operands.is_on_device(arg)]
        outer = []
        for number in numbers:
            array, split = args[number], args[number].ndim - cores[number]
            outer.append(
                layout.broadcast_strides(array.shape[:split], array.strides[:split], shape)
            )
        axes = layout.merge_axes(list(zip(shape, *outer, strict=True)))
        extents, *strides = zip(*(axes or [(1,) + (0,) * len(outer)]), strict=True)

        for number, own in zip(numbers, strides, strict=True):
            array, split = args[number], args[number].ndim - cores[number]
            # A parameter declared as an array gets a single number as an array of one.
            added = (self.ranks[number] or 0) - cores[number]
            laid_out = (
                extents + array.shape[split:] + (1,) * added,
                own + array.strides[split:] + (array.dtype.itemsize,) * added,
            )
            if laid_out != (array.shape, array.strides):
                args[number] = array._derive(0, *laid_out)

        count = math.prod(extents)
        block = _BLOCK if count > _FEW_THREADS else _SMALL_BLOCK
        by_value = tuple(number not in numbers for number in range(len(args)))
        self._kernel(len(extents), by_value)[-(-count // block), block, stream](*args)
