"""The classes of device arrays, and the making of one from a host array."""

from typing import Any

import numpy as np

from kjit.cuda.cudadrv import _layout
from kjit.cuda.cudadrv._array import DeviceNDArray, DeviceRecord
from kjit.cuda.cudadrv._array_base import DeviceNDArrayBase, array_core, errmsg_contiguous_buffer
from kjit.cuda.cudadrv._conversions import refuse_mask
from kjit.cuda.cudadrv._host_arrays import ManagedNDArray, MappedNDArray
from kjit.cuda.cudadrv._memory import MemoryPointer
from kjit.cuda.cudadrv._streams import StreamLike
from kjit.cuda.cudadrv.interop import as_device_array

__all__ = [
    "DeviceNDArray",
    "DeviceNDArrayBase",
    "DeviceRecord",
    "ManagedNDArray",
    "MappedNDArray",
    "array_core",
    "auto_device",
    "errmsg_contiguous_buffer",
    "from_array_like",
    "from_record_like",
    "is_contiguous",
    "is_cuda_ndarray",
    "require_cuda_ndarray",
    "verify_cuda_ndarray_interface",
]


def is_cuda_ndarray(obj: object) -> bool:
    return bool(getattr(obj, "__cuda_ndarray__", False))


def require_cuda_ndarray(obj: object) -> None:
    if not is_cuda_ndarray(obj):
        raise ValueError(f"a {type(obj).__name__} is not a device array")


def verify_cuda_ndarray_interface(obj: object) -> None:
    require_cuda_ndarray(obj)
    for name, kind in {"shape": tuple, "strides": tuple, "dtype": np.dtype, "size": int}.items():
        if not isinstance(getattr(obj, name), kind):
            raise AttributeError(f"{name} must be of type {kind.__name__}")


def is_contiguous(ary: Any) -> bool:
    """Whether the array is in C order, but for axes that are broadcast."""
    core = array_core(ary)
    return _layout.is_contiguous(core.shape, core.strides, core.dtype.itemsize, "C")


def from_array_like(
    ary: Any, stream: StreamLike = 0, gpu_data: MemoryPointer | None = None
) -> DeviceNDArray:
    return DeviceNDArray(ary.shape, ary.strides, ary.dtype, stream, gpu_data)


def from_record_like(
    rec: Any, stream: StreamLike = 0, gpu_data: MemoryPointer | None = None
) -> DeviceRecord:
    return DeviceRecord(rec.dtype, stream, gpu_data)


def _strides_on_device(host: np.ndarray[Any, Any]) -> _layout.Ints:
    """The host's strides without their gaps. What is broadcast stays so."""
    core = array_core(host)
    if core.flags.forc:
        return host.strides
    dense = iter(_layout.contiguous_strides(core.shape, core.itemsize))
    return tuple(next(dense) if stride else 0 for stride in host.strides)


def auto_device(
    obj: Any, stream: StreamLike = 0, copy: bool = True, user_explicit: bool = False
) -> tuple[Any, bool]:
    """`obj` on the device, and whether that took new memory."""
    if is_cuda_ndarray(obj):
        return obj, False
    array = as_device_array(obj)
    if array is not None:
        return array, False
    refuse_mask(obj)
    host = np.asarray(obj)
    if isinstance(obj, np.void):
        array = from_record_like(obj, stream)
    else:
        # As in NumPy, what is broadcast is read-only: one store would change many elements.
        repeats = array_core(host).size < host.size
        strides = _strides_on_device(host)
        array = DeviceNDArray(host.shape, strides, host.dtype, stream, readonly=repeats)
        array._is_refillable = True
    if copy:
        array.copy_to_device(host)
    return array, True
