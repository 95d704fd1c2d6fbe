"""Other libraries' arrays, through the CUDA Array Interface and DLPack."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.format import descr_to_dtype

from kjit import _native, types
from kjit.cuda.args import ArgHint, In
from kjit.cuda.cudadrv import _layout, _streams
from kjit.cuda.cudadrv._array import DeviceNDArray
from kjit.cuda.cudadrv._array_base import DLPACK_CPU, DeviceNDArrayBase
from kjit.cuda.cudadrv._context import get_context
from kjit.cuda.cudadrv._layout import Ints
from kjit.cuda.cudadrv._memory import MemoryPointer

if TYPE_CHECKING:
    from numpy.typing import NDArray


def is_cuda_array(obj: object) -> bool:
    return hasattr(obj, "__cuda_array_interface__")


def _adopt(
    address: int,
    shape: Ints,
    strides: Ints,
    dtype: np.dtype[Any],
    readonly: bool,
    owner: object,
    stream: int | None,
    owner_stream: int | None,
) -> DeviceNDArray:
    context = get_context()
    size = _layout.byte_range(shape, strides, dtype.itemsize)[1]
    return DeviceNDArray(
        shape,
        strides,
        dtype,
        0 if stream is None else context.create_external_stream(stream),
        MemoryPointer(context, address, size, owner),
        readonly=readonly,
        owner_stream=owner_stream,
    )


def from_cuda_array_interface(
    desc: dict[str, Any], owner: object = None, sync: bool = True
) -> DeviceNDArray:
    """A view of the memory that `desc` describes. It keeps `owner` alive.

    With `sync`, each use of the view is ordered with the stream in `desc`. The host never waits.
    """
    address, readonly, stream = _native.read_cuda_interface(desc)
    dtype = np.dtype(desc["typestr"])
    if desc["typestr"] == "<V2":
        dtype = types.bfloat16.dtype
    elif dtype.kind == "V" and desc.get("descr"):
        dtype = descr_to_dtype(desc["descr"])
    shape = tuple(desc["shape"])
    strides = desc.get("strides") or _layout.contiguous_strides(shape, dtype.itemsize)
    return _adopt(address, shape, strides, dtype, readonly, owner, stream, stream if sync else None)


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceNDArray:
    """A view of an object that has the CUDA Array Interface."""
    interface = getattr(obj, "__cuda_array_interface__", None)
    if interface is None:
        raise TypeError(f"a {type(obj).__name__} does not implement the CUDA Array Interface")
    return from_cuda_array_interface(interface, obj, sync)


def from_dlpack(obj: Any) -> DeviceNDArray:
    """A view of a tensor on the current device, ordered after its producer's work."""
    kind, ordinal = obj.__dlpack_device__()
    if kind == DLPACK_CPU and not _native.is_cpu():
        raise BufferError("the tensor is on the host; copy it with to_device")
    if kind != DLPACK_CPU and ordinal != get_context().device.id:
        raise BufferError(f"the tensor is on device {ordinal}; select that device first")
    stream = None if kind == DLPACK_CPU else _streams.LEGACY
    try:
        capsule = obj.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = obj.__dlpack__(stream=stream)
    address, shape, strides, code, readonly, owner = _native.consume_dlpack(capsule)
    dtype = types.bfloat16.dtype if code == "V2" else np.dtype(code)
    return _adopt(address, tuple(shape), tuple(strides), dtype, readonly, owner, None, stream)


def as_device_array(obj: Any) -> DeviceNDArrayBase | None:
    """`obj` as a device array, or None if it is not on a device."""
    if isinstance(obj, DeviceNDArrayBase):
        return obj
    if is_cuda_array(obj):
        return as_cuda_array(obj)
    if hasattr(obj, "__dlpack_device__") and obj.__dlpack_device__()[0] != DLPACK_CPU:
        return from_dlpack(obj)
    return None


def as_plain_array(obj: Any) -> DeviceNDArrayBase | NDArray[Any] | np.void | None:
    """For a launch: an argument without the CUDA Array Interface as an array, if it is one."""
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
