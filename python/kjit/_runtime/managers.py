"""Numba's interface for external memory managers, such as RMM's."""

from __future__ import annotations

import abc
import contextlib
import functools
import importlib
from typing import TYPE_CHECKING, Any, NamedTuple

from kjit import _config, _native
from kjit._runtime.ipc import IpcHandle
from kjit._runtime.memory import MemoryPointer, PendingFrees

if TYPE_CHECKING:
    from kjit._runtime.context import Context

_INTERFACE_VERSION = 1


class MemoryInfo(NamedTuple):
    free: int
    total: int


class BaseCUDAMemoryManager(abc.ABC):
    """Gives one context its memory."""

    def __init__(self, *args: object, **kwargs: Any) -> None:
        if "context" not in kwargs:
            raise RuntimeError("a memory manager needs the argument `context`")
        self.context: Context = kwargs["context"]

    @abc.abstractmethod
    def initialize(self) -> None: ...
    @abc.abstractmethod
    def memalloc(self, size: int) -> MemoryPointer: ...
    @abc.abstractmethod
    def memhostalloc(self, size: int, mapped: bool, portable: bool, wc: bool) -> MemoryPointer: ...
    @abc.abstractmethod
    def mempin(self, owner: object, pointer: int, size: int, mapped: bool) -> MemoryPointer: ...
    @abc.abstractmethod
    def get_ipc_handle(self, memory: MemoryPointer) -> IpcHandle: ...
    @abc.abstractmethod
    def get_memory_info(self) -> MemoryInfo: ...
    @abc.abstractmethod
    def reset(self) -> None: ...
    @abc.abstractmethod
    def defer_cleanup(self) -> contextlib.AbstractContextManager[None]: ...
    @property
    @abc.abstractmethod
    def interface_version(self) -> int: ...


class HostOnlyCUDAMemoryManager(BaseCUDAMemoryManager):
    """Has the host's kinds of memory, and leaves the device's to a subclass."""

    def __init__(self, *args: object, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # For a subclass to keep what it has handed out.
        self.allocations: dict[Any, Any] = {}

    @property
    def deallocations(self) -> PendingFrees:
        return self.context.deallocations

    def _own(self, buffer: _native.Buffer, address: int, host_pointer: int = 0) -> MemoryPointer:
        release = functools.partial(self.deallocations.add, buffer.free, buffer.size)
        return MemoryPointer(
            self.context, address, buffer.size, None, release, host_pointer=host_pointer
        )

    def memhostalloc(
        self, size: int, mapped: bool = False, portable: bool = False, wc: bool = False
    ) -> MemoryPointer:
        device = self.context.native
        buffer = self.deallocations.allocate(
            device.allocate_pinned, size, bool(mapped), bool(portable), bool(wc)
        )
        address = device.mapped_address(buffer) if mapped else buffer.address
        return self._own(buffer, address, buffer.address)

    def mempin(self, owner: object, pointer: Any, size: int, mapped: bool = False) -> MemoryPointer:
        """Pins memory of `owner` until the result goes."""
        start = _native.address_of(pointer)
        self.context.native.release_retired(None)
        buffer = self.context.native.pin(owner, start, size, bool(mapped))
        address = self.context.native.mapped_address(buffer) if mapped else start
        return MemoryPointer(self.context, address, size, owner, buffer.free, host_pointer=start)

    def memallocmanaged(self, size: int, attach_global: bool = True) -> MemoryPointer:
        buffer = self.deallocations.allocate(
            self.context.native.allocate_managed, size, bool(attach_global)
        )
        return self._own(buffer, buffer.address, buffer.address)

    def reset(self) -> None:
        self.deallocations.clear()

    def defer_cleanup(self) -> contextlib.AbstractContextManager[None]:
        return self.deallocations.disable()


class GetIpcHandleMixin:
    """`get_ipc_handle` for any memory that lies in an allocation of `cuMemAlloc`."""

    context: Context

    def get_ipc_handle(self, memory: MemoryPointer) -> IpcHandle:
        return IpcHandle(memory, None, memory.size, self.context.device.get_device_identity())


class DefaultMemoryManager(GetIpcHandleMixin, HostOnlyCUDAMemoryManager):
    """Allocates from the device's own memory resource."""

    interface_version = _INTERFACE_VERSION

    def initialize(self) -> None:
        """It has no state."""

    def memalloc(self, size: int) -> MemoryPointer:
        buffer = self.deallocations.allocate(self.context.native.allocate, size)
        return self._own(buffer, buffer.address)

    def get_memory_info(self) -> MemoryInfo:
        # What the pool keeps for later is free, as far as a program can tell.
        self.context.native.trim()
        return MemoryInfo(*self.context.native.memory_info())


_chosen: type[BaseCUDAMemoryManager] | None = None


def choose(plugin: type[BaseCUDAMemoryManager]) -> None:
    global _chosen
    version = plugin(context=None).interface_version
    if version != _INTERFACE_VERSION:
        raise RuntimeError(
            f"the memory manager has interface version {version}: "
            f"version {_INTERFACE_VERSION} required"
        )
    _chosen = plugin


def chosen() -> type[BaseCUDAMemoryManager]:
    """That of `set_memory_manager`, or else of NUMBA_CUDA_MEMORY_MANAGER."""
    name = _config.CUDA_MEMORY_MANAGER
    if _chosen is None and name != "default":
        try:
            choose(importlib.import_module(name)._numba_memory_manager)
        except Exception as error:
            raise RuntimeError(
                f"NUMBA_CUDA_MEMORY_MANAGER names {name!r}, which gives no memory manager: {error}"
            ) from error
    return _chosen or DefaultMemoryManager
