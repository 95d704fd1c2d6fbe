"""NumPy arrays that kernels use in place."""

import ctypes
from typing import Any

import numpy as np

from kjit._runtime.array import DeviceNDArray
from kjit._runtime.memory import MemoryPointer
from kjit._runtime.streams import StreamLike


class MappedNDArray(np.ndarray[Any, Any]):
    """In pinned memory of the host. So are its views, but not its copies or results."""

    _memory: MemoryPointer | None = None
    stream: StreamLike = 0

    def device_setup(self, gpu_data: MemoryPointer, stream: StreamLike = 0) -> None:
        self._memory = gpu_data
        self.stream = stream

    def __array_finalize__(self, source: object) -> None:
        if isinstance(source, MappedNDArray) and source._memory:
            offset = self.ctypes.data - source._memory.host_pointer
            if 0 <= offset < source._memory.size:
                self.device_setup(source._memory, source.stream)

    def _on_device(self) -> DeviceNDArray:
        if self._memory is None:
            raise AttributeError("this copy of a mapped or managed array is in ordinary memory")
        memory = self._memory.view(self.ctypes.data - self._memory.host_pointer)
        readonly = not self.flags.writeable
        return DeviceNDArray(
            self.shape, self.strides, self.dtype, self.stream, memory, readonly=readonly
        )

    @property
    def __cuda_memory__(self) -> bool:
        return self._memory is not None

    __cuda_ndarray__ = __cuda_memory__

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self._on_device().__cuda_array_interface__

    @property
    def gpu_data(self) -> MemoryPointer:
        return self._on_device().gpu_data

    @property
    def device_ctypes_pointer(self) -> ctypes.c_size_t:
        return self._on_device().device_ctypes_pointer

    def copy_to_device(self, ary: Any, stream: StreamLike = 0) -> None:
        self._on_device().copy_to_device(ary, stream)

    def copy_to_host(self, ary: Any = None, stream: StreamLike = 0) -> Any:
        return self._on_device().copy_to_host(ary, stream)


class ManagedNDArray(MappedNDArray):
    """In managed memory."""
