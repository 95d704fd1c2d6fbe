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
from kjit._runtime import copies, layout, walks
from kjit._runtime.layout import Ints
from kjit.cuda.decorators import jit, jit_source
from kjit.cuda.dispatcher import CUDADispatcher

from . import operands, outputs, plans
from .operands import DTypes, Operand
from .statements import Passed, statement_of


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
    _kernels: dict[tuple[Any, ...], CUDADispatcher] = field(default_factory=dict)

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
        count = len(self.dtypes)
        plain = walks.plan(((2,) + (1,) * count,), (1,) * count).pattern
        kernel = self._kernel(plain, (Passed.ARRAY,) * count)
        overload = kernel.compile((*self._array_types(), types.Array(types.uint8, 2, "C")))
        return tuple(overload._code.written_parameters[: self.inputs])

    def _array_types(self) -> tuple[types.Array, ...]:
        return tuple(
            types.Array(types.from_dtype(dtype), 1 + (rank or 0), "C")
            for dtype, rank in zip(self.dtypes, self.ranks, strict=True)
        )

    @functools.cached_property
    def _may_read_position(self) -> bool:
        """As a function does that takes its random state by `cuda.grid(1)`."""
        count = len(self.dtypes)
        names, statement = statement_of(self, [("0",)] * count, (Passed.ARRAY,) * count)
        probe = self._jit(f"def probe({', '.join(names)}): {statement}")
        code = probe.compile(self._array_types())._code
        return bool(code.links) or "kj.position" in code.mlir()

    def _jit(self, text: str) -> CUDADispatcher:
        options: dict[str, Any] = self.function.targetoptions | {"device": False}
        kernel = jit_source(text, namespace={"function": self.function, "np": np}, **options)
        kernel._captures = self.function._captures
        return kernel

    def _kernel(self, pattern: walks.Pattern, passed: tuple[Passed, ...]) -> CUDADispatcher:
        if (pattern, passed) not in self._kernels:
            name = self.function.__name__ if self.function.__name__.isidentifier() else "lambda"
            text = pattern.text(f"{name}_ufunc", *statement_of(self, pattern.indices, passed))
            self._kernels[pattern, passed] = self._jit(text)
        return self._kernels[pattern, passed]

    def run(
        self,
        shape: Ints,
        cores: Sequence[int],
        inputs: Sequence[Operand],
        given: Sequence[Operand | None],
        output_shapes: Sequence[Ints],
        stream: Any,
        known: _native.Plans,
    ) -> list[Any]:
        """Calls the function at each index of `shape`. `cores` counts each operand's other axes."""
        _native.stream_handle(stream)
        copies.join_capture(stream, *inputs, *given)
        declared = self.dtypes[self.inputs :]
        self._check(inputs, given, output_shapes)
        choose_type = outputs.stored_type if self.returns else outputs.working_type
        dtypes = tuple(map(choose_type, given, declared))
        written = [
            outputs.place(*each, stream, is_read=not self.returns)
            for each in zip(given, output_shapes, dtypes, strict=True)
        ]
        to_host = not any(map(operands.is_on_device, [*inputs, *given]))
        if math.prod(shape):
            # An output of a wider kind gets only such values as the declared type has.
            before = {
                number: operands.copy_as(array, array.dtype, stream)
                for number, array in enumerate(written)
                if not self.returns and array.size and array.dtype.kind != declared[number].kind
            }
            read = [self._place(*each, written, stream) for each in enumerate(inputs)]
            launch = self._lay_out(shape, cores, read + written)
            launch.start(stream)
            if not before and not to_host:
                plans.remember(known, launch, inputs, read, given, written)
            for number, old in before.items():
                written[number] = outputs.convert_written(
                    written[number], old, declared[number], stream
                )
            for number, operand in enumerate(inputs):
                if self._keeps_writes(number, operand) and not operands.is_on_device(operand):
                    outputs.deliver(read[number], operand, stream)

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
        dtype, rank, is_written = self.dtypes[number], self.ranks[number], self._writes[number]
        if not operands.is_on_device(operand):
            is_held = rank == 1 and dtype.kind in "biufc" and not is_written
            if written and (rank is None or is_held) and not operand.ndim and not dtype.names:
                return operand.astype(dtype)[()]
            return operands.place_input(operand, dtype, stream, is_written)
        place = (operand._address, operand.shape, operand.strides, operand.dtype.itemsize)
        for output in written:
            # A result may replace the very element that it came from, which has been read by then.
            own = (output._address, output.shape, output.strides, output.dtype.itemsize)
            if not (self.returns and place == own) and copies.overlap(operand, output):
                return operands.copy_as(operand, dtype, stream)
        if is_written and not operands.is_writable(operand):
            return operands.copy_as(operand, dtype, stream)
        if rank is None and copies.kernel_converts(dtype, operand.dtype):
            return operand
        return operands.place_input(operand, dtype, stream)

    def _freedom(self, cores: Sequence[int], args: list[Operand]) -> walks.Freedom:
        # The function may need contiguous rows, which the rows of a permuted array are not.
        for array, core in zip(args, cores, strict=True):
            if core and array.is_c_contiguous() and sum(n > 1 for n in array.shape[:-core]) > 1:
                return walks.Freedom.GRID
        return walks.Freedom.ORDER

    def _lay_out(self, shape: Ints, cores: Sequence[int], args: list[Operand]) -> plans.Launch:
        numbers = [number for number, arg in enumerate(args) if operands.is_on_device(arg)]
        outer, sizes = [], []
        for number in numbers:
            array, split = args[number], args[number].ndim - cores[number]
            outer.append(
                layout.broadcast_strides(array.shape[:split], array.strides[:split], shape)
            )
            sizes.append(math.prod(array.shape[split:]) * array.dtype.itemsize)
        loop = tuple(zip(shape, *outer, strict=True)), tuple(sizes)
        walk = walks.plan(*loop, walks.Freedom.NONE)
        if walk.pattern.axes > 1:
            chosen = walks.plan(*loop, self._freedom(cores, args))
            is_other = (chosen.pattern, chosen.layouts) != (walk.pattern, walk.layouts)
            walk = chosen if is_other and not self._may_read_position else walk

        passed = [Passed.NUMBER] * len(args)
        for number, (extents, strides) in zip(numbers, walk.layouts, strict=True):
            array, split = args[number], args[number].ndim - cores[number]
            is_number = self.ranks[number] is None
            converts = is_number and array.dtype != self.dtypes[number]
            passed[number] = Passed.OTHER_TYPE if converts else Passed.ARRAY
            # A parameter declared as an array gets a single number as an array of one.
            added = (self.ranks[number] or 0) - cores[number]
            laid_out = (
                extents + array.shape[split:] + (1,) * added,
                strides + array.strides[split:] + (array.dtype.itemsize,) * added,
            )
            if laid_out != (array.shape, array.strides):
                args[number] = array._derive(0, *laid_out)
        kernel = self._kernel(walk.pattern, tuple(passed))
        return plans.Launch(kernel, walk.grid, walk.block, (*args, walk.extents))
