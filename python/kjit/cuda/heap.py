"""The heap that kernels allocate from, and arrays that outlive their kernel.

Everything here is about the current context. `view` and `release` work in kernels and on the host.
"""

from __future__ import annotations

import operator
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kjit import _native
from kjit._runtime import layout
from kjit._runtime.array import DeviceNDArray
from kjit._runtime.context import get_context
from kjit._runtime.memory import MemoryPointer
from kjit.cuda.stubs import Stub

__all__ = [
    "Statistics",
    "bytes_in_use",
    "copy",
    "enable_statistics",
    "keep",
    "release",
    "reset_statistics",
    "resize",
    "size",
    "statistics",
    "view",
]


class Statistics(NamedTuple):
    """The bytes are those of whole blocks, with their headers."""

    allocations: int
    frees: int
    live_bytes: int
    peak_bytes: int


def _heap() -> _native.Heap:
    return _native.heap_of(get_context().native)


def size() -> int:
    """The heap's bytes, which it takes when a kernel that may allocate is first loaded."""
    return _heap().size()


def resize(nbytes: int) -> None:
    """Waits for the device, and gives the heap this size. Nothing may be allocated in it."""
    if not 0 < operator.index(nbytes) < 2**63:
        raise ValueError(f"the heap cannot have {nbytes} bytes")
    _heap().resize(operator.index(nbytes))


def bytes_in_use() -> int:
    """Waits for the device, and adds up the allocated blocks. It needs no statistics."""
    return _heap().bytes_in_use()


def enable_statistics(enabled: bool = True) -> None:
    _heap().enable_statistics(bool(enabled))


def reset_statistics() -> None:
    _heap().reset_statistics()


def statistics() -> Statistics:
    """Waits for the device, and gives what was counted since the last reset."""
    if not _heap().statistics_enabled():
        raise RuntimeError("the heap's statistics are off; call cuda.heap.enable_statistics()")
    return Statistics(*_heap().statistics()[:4])


#: In a kernel, `keep(array)` gives an int64 handle that holds the array until it is released.
keep = Stub("heap.keep")


def _as_handles(handles: Any) -> NDArray[np.int64]:
    array = np.asarray(handles.copy_to_host() if hasattr(handles, "copy_to_host") else handles)
    if array.size and (array.dtype.kind not in "iu" or array.itemsize != 8):
        raise TypeError(f"a handle is an int64, not {array.dtype}")
    return np.ascontiguousarray(array, np.int64).reshape(array.shape)


def _as_handle(handle: Any) -> int:
    return int(_as_handles(handle if isinstance(handle, np.generic) else operator.index(handle)))


def _device_array(found: tuple[int, str, list[int]], owner: object) -> DeviceNDArray:
    address, name, extents = found
    dtype, shape = np.dtype(name), tuple(extents)
    strides = layout.contiguous_strides(shape, dtype.itemsize)
    nbytes = dtype.itemsize * int(np.prod(shape))
    return DeviceNDArray(
        shape, strides, dtype, gpu_data=MemoryPointer(get_context(), address, nbytes, owner)
    )


def view(
    handle: SupportsIndex, dtype: DTypeLike | None = None, ndim: int | None = None
) -> DeviceNDArray:
    """The kept array itself, which stays allocated while this view lives.

    A kernel must give `dtype`, and `ndim` unless it is 1. The host checks them if it gets them.
    """
    array = _device_array(*get_context().kept_arrays.view(_as_handle(handle)))
    if ndim not in (None, array.ndim) or (
        dtype is not None and layout.as_dtype(dtype) != array.dtype
    ):
        found = f"{array.dtype} with shape {array.shape}"
        # The traceback would keep it allocated.
        del array
        raise TypeError(f"the array of the handle {handle} is of {found}")
    return array


def copy(handle: SupportsIndex) -> NDArray[Any]:
    """The kept array as a new NumPy array."""
    result: NDArray[Any] = _device_array(
        get_context().kept_arrays.find(_as_handle(handle)), None
    ).copy_to_host()
    return result


def release(handle: Any) -> None:
    """Gives up a handle or, on the host, an array of them. It skips 0."""
    get_context().kept_arrays.release(_as_handles(handle).reshape(-1))


for _shared in (view, release):
    vars(_shared)["_kjit_path"] = f"numba.cuda.heap.{_shared.__name__}"
