"""A ufunc's arguments: which loop takes them, and how they get to the device and back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kjit.cuda.arrays import device_array, to_device
from kjit.cuda.cudadrv import _copies
from kjit.cuda.cudadrv._layout import Ints
from kjit.cuda.cudadrv.devicearray import DeviceNDArray, DeviceNDArrayBase
from kjit.cuda.cudadrv.interop import as_device_array

DType = np.dtype[Any]
DTypes = tuple[DType, ...]
#: A device array, a NumPy array or a NumPy scalar.
Operand = Any


def is_on_device(operand: Operand) -> bool:
    return isinstance(operand, DeviceNDArrayBase)


def read_input(value: Any) -> Operand:
    if isinstance(value, int | float | complex | np.generic):
        number = np.asarray(value)
        # An integer too large for 64 bits arrives as an object.
        return (number.astype(float) if number.dtype == object else number)[()]
    array = as_device_array(value)
    return np.asanyarray(value) if array is None else array


def read_output(value: Any) -> Operand | None:
    array = None if value is None else as_device_array(value)
    if array is None and not isinstance(value, np.ndarray | None):
        raise TypeError(f"an output must be an array, not a {type(value).__name__}")
    return value if array is None else array


def _keeps_values(operand: Operand, dtype: DType) -> bool:
    """Whether converting what is on the host does no more than round floats."""
    if is_on_device(operand) or operand.dtype.kind not in "biufc" or dtype.kind not in "biufc":
        return False
    if operand.dtype.kind == "c" and dtype.kind != "c":
        return False
    with np.errstate(all="ignore"):
        converted = operand.astype(dtype)
    if dtype.kind in "fc":
        return bool(np.all(np.isinf(converted) == np.isinf(operand)))
    return bool(np.all(converted == operand))


def _is_exact(operand: Operand, dtype: DType) -> bool:
    return bool(operand.dtype == dtype)


def _adapts_scalar(operand: Operand, dtype: DType) -> bool:
    is_scalar = isinstance(operand, np.generic)
    return _is_exact(operand, dtype) or (is_scalar and _keeps_values(operand, dtype))


def _widens(operand: Operand, dtype: DType) -> bool:
    return _adapts_scalar(operand, dtype) or np.can_cast(operand.dtype, dtype)


def _narrows(operand: Operand, dtype: DType) -> bool:
    return _widens(operand, dtype) or _keeps_values(operand, dtype)


def choose(name: str, loops: Sequence[DTypes], inputs: Sequence[Operand], narrow: bool) -> int:
    """The first loop that takes the inputs under the strictest rule that any meets."""
    rules: list[Callable[[Operand, DType], bool]] = [_is_exact, _adapts_scalar, _widens]
    for rule in rules + [_narrows] * narrow:
        for index, loop in enumerate(loops):
            if all(map(rule, inputs, loop)):
                return index

    def listed(dtypes: Sequence[DType]) -> str:
        return f"({', '.join(map(str, dtypes[: len(inputs)]))})"

    advice = "convert the arguments"
    if any(map(is_on_device, inputs)):
        advice = "a device array does not support .astype(), so convert it before copying it"
    raise TypeError(
        f"No matching version of '{name}' for {listed([each.dtype for each in inputs])}: it takes "
        f"{' or '.join(map(listed, loops))}; {advice}, or add a signature"
    )


def copy_as(array: DeviceNDArray, dtype: DType, stream: Any) -> DeviceNDArray:
    copy = device_array(array.shape, dtype, stream=stream)
    _copies.assign(copy, array, stream)
    return copy


def place_input(operand: Operand, dtype: DType, stream: Any) -> DeviceNDArray:
    if is_on_device(operand):
        return operand if operand.dtype == dtype else copy_as(operand, dtype, stream)
    array: DeviceNDArray = to_device(np.asanyarray(operand).astype(dtype, copy=False), stream)
    return array


def place_output(
    given: Operand | None, shape: Ints, dtype: DType, stream: Any, is_read: bool
) -> DeviceNDArray:
    """Where the kernel writes. With `is_read`, it holds what `given` does."""
    if given is None:
        return device_array(shape, dtype, stream=stream)
    if given.shape != shape:
        raise ValueError(f"output shape mismatch: the result is {shape}, not {given.shape}")
    if not np.can_cast(dtype, given.dtype, "same_kind"):
        raise TypeError(f"an output of {given.dtype} cannot hold the result, which is {dtype}")
    if is_on_device(given):
        given._check_writable()
    elif not given.flags.writeable:
        raise ValueError("the output array is read-only")
    if is_read or (is_on_device(given) and given.dtype == dtype):
        return place_input(given, dtype, stream)
    return device_array(shape, dtype, stream=stream)


def deliver(written: DeviceNDArray, given: Operand | None, to_host: bool, stream: Any) -> Any:
    """What the call returns for one output."""
    if given is None:
        return written.copy_to_host() if to_host else written
    if is_on_device(given):
        if given is not written:
            _copies.assign(given, written, stream)
    elif given.dtype == written.dtype:
        written.copy_to_host(given, stream)
    else:
        given[...] = written.copy_to_host()
    return given
