"""Makes a device array of an array of the host."""

from typing import Any

import numpy as np

from kjit._runtime import layout
from kjit._runtime.array import DeviceNDArray, DeviceRecord
from kjit._runtime.array_base import array_core
from kjit._runtime.conversions import refuse_mask
from kjit._runtime.interop import as_device_array
from kjit._runtime.streams import StreamLike


def is_cuda_ndarray(obj: object) -> bool:
    return bool(getattr(obj, "__cuda_ndarray__", False))


def _strides_on_device(host: np.ndarray[Any, Any]) -> layout.Ints:
    """The host's strides without their gaps. What is broadcast stays so."""
    if array_core(host).flags.forc:
        return host.strides
    return layout.packed_strides(host.shape, host.strides, host.itemsize)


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
        array = DeviceRecord(obj.dtype, stream)
    else:
        # As in NumPy, what is broadcast is read-only: one store would change many elements.
        repeats = array_core(host).size < host.size
        strides = _strides_on_device(host)
        array = DeviceNDArray(host.shape, strides, host.dtype, stream, readonly=repeats)
        array._is_refillable = True
    if copy:
        array.copy_to_device(host)
    return array, True
