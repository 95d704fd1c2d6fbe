"""A ufunc's arguments, and how they get to the device."""

from __future__ import annotations

from typing import Any

import numpy as np

from kjit._runtime import copies
from kjit._runtime.array import DeviceNDArray
from kjit._runtime.array_base import DeviceNDArrayBase
from kjit._runtime.conversions import as_host_array, refuse_mask
from kjit._runtime.interop import as_device_array
from kjit.cuda.arrays import device_array, to_device

DType = np.dtype[Any]
DTypes = tuple[DType, ...]
#: A device array or a NumPy array.
Operand = Any


def is_on_device(operand: Operand) -> bool:
    return isinstance(operand, DeviceNDArrayBase)


def is_writable(operand: Operand) -> bool:
    return bool(not operand._readonly if is_on_device(operand) else operand.flags.writeable)


def read_input(value: Any) -> Operand:
    array = None if isinstance(value, int | float | np.generic) else as_device_array(value)
    return as_host_array(value) if array is None else array


def read_output(value: Any) -> Operand | None:
    if value is None:
        return None
    if (array := as_device_array(value)) is not None:
        return array
    if not isinstance(value, np.ndarray):
        raise TypeError(f"an output must be an array, not a {type(value).__name__}")
    refuse_mask(value)
    return value


def copy_as(array: DeviceNDArray, dtype: DType, stream: Any) -> DeviceNDArray:
    copy = device_array(array.shape, dtype, stream=stream)
    copies.assign(copy, array, stream)
    return copy


def place_input(
    operand: Operand, dtype: DType, stream: Any, is_written: bool = False
) -> DeviceNDArray:
    if is_on_device(operand):
        return operand if operand.dtype == dtype else copy_as(operand, dtype, stream)
    host = np.asarray(operand, dtype)
    array: DeviceNDArray = to_device(
        host.copy() if is_written and 0 in host.strides else host, stream
    )
    return array
