"""A device array's `__dlpack__`."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from kjit import _native
from kjit._runtime import copies, streams

if TYPE_CHECKING:
    from kjit._runtime.array_base import DeviceNDArrayBase

# DLPack's device types.
DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED = 1, 2, 3
_NO_ORDERING = -1


def _consumers_stream(stream: int | None) -> int:
    number = streams.LEGACY if stream is None else operator.index(stream)
    if number == 0 or number < _NO_ORDERING:
        raise ValueError(
            f"DLPack has no stream {number}; give 1 for the legacy default stream, 2 for the "
            "thread's, -1 for none, or a stream's handle"
        )
    return number if number == _NO_ORDERING else _native.stream_handle(number)


def _capsule(
    array: Any, address: int, device: tuple[int, int], versioned: bool, readonly: bool, copied: bool
) -> object:
    dtype = array.dtype
    strides = [stride // dtype.itemsize for stride in array.strides]
    described = (address if array.size else 0, array.shape, strides, dtype.kind, dtype.itemsize)
    return _native.produce_dlpack(array, *described, *device, versioned, readonly, copied)


def _why_not_shared(array: DeviceNDArrayBase, versioned: bool) -> str | None:
    axes = zip(array.shape, array.strides, strict=True)
    if array.size and any(extent > 1 and step % array.dtype.itemsize for extent, step in axes):
        return "DLPack needs strides that are multiples of the element's size"
    if array._readonly and not versioned:
        return "a read-only array needs a consumer that knows DLPack 1"
    return None


def export(
    array: DeviceNDArrayBase,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    dtype, device = array.dtype, array.__dlpack_device__()
    versioned = max_version is not None and max_version[0] >= 1
    is_number = dtype.kind in "biufc" or dtype.name == "bfloat16"
    if not is_number or dtype.char in "gG" or not dtype.isnative:
        raise BufferError(f"DLPack has no type for {dtype}")
    consumer = _consumers_stream(stream)

    if dl_device is not None and tuple(dl_device) != device:
        if tuple(dl_device) != (DLPACK_CPU, 0):
            raise BufferError("the array is on another device; copy it there first")
        if copy is not None and not copy:
            raise BufferError("the host needs a copy of a GPU's array; leave out `copy=False`")
        host = array.copy_to_host()
        return _capsule(host, host.ctypes.data, (DLPACK_CPU, 0), versioned, False, True)

    # A copy that nobody asked for would lose the consumer's writes.
    if not copy and (reason := _why_not_shared(array, versioned)):
        raise BufferError(f"{reason}; pass `copy=True`")
    native = array._context.native
    with copies.ordered(array.stream, None, array) as own:
        array = copies.compact(array, own) if copy else array
    if consumer != _NO_ORDERING:
        native.order(own, consumer)
    elif copy:
        # The consumer cannot know of this work.
        copies.finish(array, own)
    return _capsule(array, array._address, device, versioned, array._readonly, bool(copy))
