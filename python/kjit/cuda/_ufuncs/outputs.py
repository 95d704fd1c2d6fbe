"""Where a ufunc's kernel writes, and how that reaches the outputs."""

from __future__ import annotations

from typing import Any

import numpy as np

from kjit import _native
from kjit._runtime import copies
from kjit._runtime.array import DeviceNDArray
from kjit._runtime.layout import Ints
from kjit.cuda import stubs as cuda
from kjit.cuda.arrays import device_array
from kjit.cuda.decorators import jit

from .operands import DType, Operand, copy_as, is_on_device, is_writable, place_input

_BLOCK = 256


def check(given: Operand, shape: Ints, dtype: DType) -> None:
    if given.shape != shape:
        raise ValueError(f"output shape mismatch: the result is {shape}, not {given.shape}")
    if not np.can_cast(dtype, given.dtype, "same_kind"):
        raise TypeError(f"an output of {given.dtype} cannot hold the result, which is {dtype}")
    if not is_writable(given):
        raise ValueError("the output array is read-only")


def stored_type(given: Any, declared: DType) -> DType:
    """For a function that returns its result, which the kernel converts if it can."""
    converts = is_on_device(given) and copies.kernel_converts(given.dtype, declared)
    return given.dtype if converts else declared


def working_type(given: Operand | None, declared: DType) -> DType:
    """For a function that may read an output or leave some of it: a type that loses none of it."""
    if given is None or np.can_cast(given.dtype, declared, "equiv"):
        return declared
    own: DType = given.dtype
    if any(each.kind not in "biufc" or each.char in "gG" for each in (own, declared)):
        raise TypeError(f"an output of {own} cannot stand for {declared}; pass one of that type")
    # An integer comes back unchanged from one of the other sign.
    if own.kind in "iu" and declared.kind in "iu" and own.itemsize <= declared.itemsize:
        return declared
    return np.promote_types(own, declared)


def place(
    given: Operand | None, shape: Ints, dtype: DType, stream: Any, is_read: bool
) -> DeviceNDArray:
    """Where the kernel writes. With `is_read`, it holds what `given` does."""
    if given is not None and (is_read or (is_on_device(given) and given.dtype == dtype)):
        return place_input(given, dtype, stream, is_written=True)
    return device_array(shape, dtype, stream=stream)


@jit
def _take_where_changed(result: Any, before: Any, converted: Any) -> None:
    i = cuda.grid(1)
    if i < result.size:
        old, new = before[i], result[i]
        if old != new and (old == old or new == new):
            result[i] = converted[i]


def convert_written(
    written: DeviceNDArray, before: DeviceNDArray, declared: DType, stream: Any
) -> DeviceNDArray:
    """`written`, with what differs from `before` converted as a store to `declared` would have."""
    result = copy_as(written, written.dtype, stream)
    real = written
    if written.dtype.kind == "c":
        real = written._derive(0, written.shape, written.strides, np.finfo(written.dtype).dtype)
    converted = copy_as(real, declared, stream)
    _take_where_changed[-(-result.size // _BLOCK), _BLOCK, stream](
        result.ravel(), before.ravel(), converted.ravel()
    )
    return result


def deliver(written: DeviceNDArray, given: Operand, stream: Any) -> None:
    if is_on_device(given):
        if given is not written:
            copies.assign(given, written, stream)
    elif given.dtype == written.dtype:
        written.copy_to_host(given, stream)
        written._context.native.synchronize_stream(_native.stream_handle(stream))
    else:
        given[...] = written.copy_to_host()
