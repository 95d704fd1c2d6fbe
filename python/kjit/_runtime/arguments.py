"""A launch's wrapped arguments, and the arrays that it cannot read by itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from kjit import _native
from kjit._runtime import layout
from kjit._runtime.array_base import DeviceNDArrayBase
from kjit._runtime.interop import as_device_array, from_dlpack, is_cuda_array
from kjit._runtime.uploads import auto_device

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ArgHint:
    def __init__(self, value: Any) -> None:
        self.value = value


class In(ArgHint):
    """The kernel gets a copy of its own, which is not copied back."""

    def private_copy(self) -> Any:
        """With the value's strides. A device array is not copied."""
        host = self.value
        if type(host) is not np.ndarray or host.flags.forc or host.dtype.hasobject:
            return auto_device(host)[0]
        begin, end = layout.byte_range(host.shape, host.strides, host.itemsize)
        memory = np.empty(end - begin, np.uint8)
        copy = np.ndarray(host.shape, host.dtype, memory, -begin, host.strides)
        copy[...] = host
        return copy


class InOut(ArgHint):
    """The same as no wrapper."""


class Out(ArgHint):
    """The same as no wrapper, so elements that the kernel leaves alone keep their values."""


def wrap_arg(value: Any, default: type[ArgHint] = InOut) -> ArgHint:
    return value if isinstance(value, ArgHint) else default(value)


def written_value(obj: Any) -> Any:
    """The argument in `cuda.Out` or `cuda.InOut`."""
    return obj.value if isinstance(obj, ArgHint) and not isinstance(obj, In) else obj


def as_plain_array(obj: Any) -> DeviceNDArrayBase | NDArray[Any] | np.void | None:
    """An argument without the CUDA Array Interface as an array, if it is one."""
    if isinstance(obj, In):
        obj = obj.private_copy()
    if isinstance(obj, ArgHint):
        obj = obj.value
    if isinstance(obj, np.void):
        return obj
    if isinstance(obj, np.ndarray) and not is_cuda_array(obj):
        # A kernel would ignore a mask.
        return None if hasattr(obj, "_mask") else np.asarray(obj)
    array = as_device_array(obj)
    if array is not None or not hasattr(obj, "__dlpack__"):
        return array
    return from_dlpack(obj) if _native.is_cpu() else np.from_dlpack(obj)
