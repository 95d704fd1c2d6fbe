"""Device arrays, shared between processes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kjit._runtime import layout
from kjit._runtime.context import get_context
from kjit._runtime.ipc import IpcHandle

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from kjit._runtime.array import DeviceNDArray


class IpcArrayHandle:
    """A device array that a process can open: `with handle as array:`. It pickles."""

    def __init__(self, ipc_handle: IpcHandle, array_desc: dict[str, Any]) -> None:
        self._ipc_handle = ipc_handle
        self._array_desc = array_desc

    def open(self) -> DeviceNDArray:
        return self._ipc_handle.open_array(get_context(), **self._array_desc)

    def close(self) -> None:
        self._ipc_handle.close()

    __enter__ = open

    def __exit__(self, *exception: object) -> None:
        self.close()


@contextlib.contextmanager
def open_ipc_array(
    handle: Any, shape: Any, dtype: DTypeLike, strides: Any = None, offset: int = 0
) -> Iterator[DeviceNDArray]:
    """The array behind a handle's bytes, for the length of a `with` block."""
    shape, dtype = layout.as_shape(shape), layout.as_dtype(dtype)
    strides = strides or layout.contiguous_strides(shape, dtype.itemsize)
    size = layout.byte_range(shape, strides, dtype.itemsize)[1]
    described = {"shape": shape, "dtype": dtype, "strides": strides}
    with IpcArrayHandle(IpcHandle(None, handle, size, offset=offset), described) as array:
        yield array
