"""A GPU's memory, shared between processes."""

from __future__ import annotations

import ctypes
import sys
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from kjit import _native
from kjit._runtime import layout
from kjit._runtime.memory import MemoryPointer

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from kjit._runtime.array import DeviceNDArray
    from kjit._runtime.context import Context, Device

_DRIVER_BYTES = 64
_OFFSET_BYTES = 8


class RawHandle(NamedTuple):
    """The driver's 64 bytes. For memory inside a larger allocation, its offset follows them.

    Programs send these bytes alone, and without the offset would read another array of the pool.
    """

    reserved: bytes


def _read_handle(handle: Any) -> tuple[bytes, int]:
    """The driver's bytes and the offset after them, from any form of handle."""
    raw = getattr(handle, "reserved", handle)
    if hasattr(handle, "getPtr"):
        raw = ctypes.string_at(handle.getPtr(), _DRIVER_BYTES)
    elif isinstance(handle, ctypes.Structure):
        raw = handle
    data = bytes(byte & 0xFF for byte in raw) if isinstance(raw, list | tuple) else bytes(raw)
    if len(data) not in (_DRIVER_BYTES, _DRIVER_BYTES + _OFFSET_BYTES):
        raise ValueError(f"an IPC handle has {_DRIVER_BYTES} bytes, not {len(data)}")
    return data[:_DRIVER_BYTES], int.from_bytes(data[_DRIVER_BYTES:], sys.byteorder)


class IpcHandle:
    """`size` bytes that a process can open. It pickles, and keeps `base` alive meanwhile."""

    #: What `open_array` makes. Arrays need contexts and contexts need handles, so their module
    #: fills this in.
    array_class: ClassVar[type[DeviceNDArray]]

    def __init__(
        self,
        base: MemoryPointer | None,
        handle: Any,
        size: int,
        source_info: dict[str, int] | None = None,
        offset: int = 0,
    ) -> None:
        if base is None:
            self._bytes, carried = _read_handle(handle)
            self.offset = int(offset) or carried
        else:
            # Only what kjit has exported itself can be opened in this process too.
            device = base.context.native if base.context else _native.active_device()
            device = device or _native.open_device(0)
            self._bytes, self.offset = device.export_memory(base.device_pointer)
        self.base = base
        self.size = size
        self.source_info = source_info
        self._opened: MemoryPointer | None = None

    @property
    def handle(self) -> RawHandle:
        suffix = self.offset.to_bytes(_OFFSET_BYTES, sys.byteorder) if self.offset else b""
        return RawHandle(self._bytes + suffix)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None, self._bytes, self.size, self.source_info, self.offset)

    def _source(self, context: Context) -> Device:
        if self.source_info is None:
            raise RuntimeError("the IPC handle does not say which device it is from")
        return context.device.from_identity(self.source_info)

    def can_access_peer(self, context: Context) -> bool:
        source = self._source(context)
        return source == context.device or context.can_access_peer(source)

    def _map(self, context: Context) -> MemoryPointer:
        if self._opened is not None:
            raise ValueError("IpcHandle is already opened")
        buffer = context.native.import_memory(self._bytes, self.offset, self.size)
        return MemoryPointer(context, buffer.address, self.size, self.base, buffer.free)

    def open_direct(self, context: Context) -> MemoryPointer:
        self._opened = self._map(context)
        return self._opened.own()

    def open_staged(self, context: Context) -> MemoryPointer:
        """A copy on `context`'s device, for one that cannot reach the memory."""
        source = self._map(self._source(context).get_primary_context())
        try:
            copy = context.memalloc(self.size)
            context.native.copy(copy.device_pointer, source.device_pointer, self.size, 0)
            context.native.synchronize_stream(0)
        finally:
            source.free()
        self._opened = copy
        return copy.own()

    def open(self, context: Context) -> MemoryPointer:
        is_visible = (
            self.source_info is not None and context.device.find(self.source_info) is not None
        )
        if is_visible and not self.can_access_peer(context):
            return self.open_staged(context)
        return self.open_direct(context)

    def open_array(
        self, context: Context, shape: Any, dtype: DTypeLike, strides: Any = None, start: int = 0
    ) -> DeviceNDArray:
        """`start` is the offset of the first element, for an array with negative strides."""
        shape, dtype = layout.as_shape(shape), layout.as_dtype(dtype)
        strides = strides or layout.contiguous_strides(shape, dtype.itemsize)
        begin, end = layout.byte_range(shape, strides, dtype.itemsize)
        if start + begin < 0 or start + end > self.size:
            raise ValueError(f"the array does not fit the {self.size} bytes of the IPC handle")
        return self.array_class(shape, strides, dtype, gpu_data=self.open(context).view(start))

    def close(self) -> None:
        """Arrays over the memory stay valid: it is unmapped with the last of them."""
        if self._opened is None:
            raise ValueError("IpcHandle is not opened")
        self._opened = None
