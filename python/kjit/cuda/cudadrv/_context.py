"""A device, and the context that holds its memory, streams and events."""

from __future__ import annotations

import contextlib
import functools
import operator
import threading
from typing import NamedTuple

from kjit import _native
from kjit.cuda import config
from kjit.cuda.cudadrv import _attributes, _streams
from kjit.cuda.cudadrv._memory import MemoryPointer, PendingFrees
from kjit.cuda.cudadrv._streams import Event, Stream

# Freeing costs the CPU device no wait, and its memory is shared with everything else.
_CPU_PENDING_BYTES = 64 << 20


class MemoryInfo(NamedTuple):
    free: int
    total: int


class ComputeCapability(NamedTuple):
    major: int
    minor: int


class Device:
    """A GPU or the CPU. Its other attributes are the driver's: `MULTIPROCESSOR_COUNT`."""

    def __init__(self, devnum: int) -> None:
        self.id = operator.index(devnum)
        self.name, uuid = _native.device_identity(self.id)
        parts = (uuid[:4], uuid[4:6], uuid[6:8], uuid[8:10], uuid[10:])
        self.uuid = "GPU-" + "-".join(part.hex() for part in parts)
        self.compute_capability = ComputeCapability(
            self.COMPUTE_CAPABILITY_MAJOR, self.COMPUTE_CAPABILITY_MINOR
        )

    def __getattr__(self, name: str) -> int:
        # Programs use both spellings.
        known = name.replace("MULTI_PROCESSOR", "MULTIPROCESSOR")
        value = None
        if known in _attributes.NUMBERS and _native.is_cpu():
            value = _attributes.of_cpu().get(known, 0)
        elif known in _attributes.NUMBERS:
            value = _native.device_attribute(self.id, _attributes.NUMBERS[known])
        if value is None:
            raise AttributeError(f"the device has no attribute {name!r}")
        setattr(self, name, value)
        return value

    def __repr__(self) -> str:
        return f"<CUDA device {self.id} {self.name!r}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def supports_float16(self) -> bool:
        return self.compute_capability >= (5, 3)

    @property
    def supports_bfloat16(self) -> bool:
        return self.compute_capability >= (8, 0)

    def get_primary_context(self) -> Context:
        return context_of(self.id)

    def reset(self) -> None:
        if self.id in _contexts:
            _contexts[self.id].reset()


class _Stack(threading.local):
    def __init__(self) -> None:
        self.devices: list[int | None] = []


class Context:
    """A device's primary context."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.native = _native.open_device(device.id)
        self.handle = self.native.context_handle
        share = int(config.CUDA_DEALLOCS_RATIO * self.get_memory_info().total)
        self.deallocations = PendingFrees(_CPU_PENDING_BYTES if _native.is_cpu() else share)
        self._displaced = _Stack()

    def __repr__(self) -> str:
        return f"<CUDA context {self.handle:#x} of device {self.device.id}>"

    @property
    def memory_manager(self) -> Context:
        """The context manages its memory itself."""
        return self

    def push(self) -> None:
        """Makes it current on this thread until `pop`."""
        self._displaced.devices.append(_native.active_device())
        _native.activate_device(self.device.id)

    def pop(self) -> None:
        _native.activate_device(self._displaced.devices.pop())

    def synchronize(self) -> None:
        self.native.synchronize()
        if self.deallocations:
            self.deallocations.clear()

    def reset(self) -> None:
        """Frees what is no longer used. Arrays and kernels that are alive stay valid."""
        self.deallocations.clear()

    def defer_cleanup(self) -> contextlib.AbstractContextManager[None]:
        return self.deallocations.disable()

    def get_memory_info(self) -> MemoryInfo:
        return MemoryInfo(*self.native.memory_info())

    def _own(self, buffer: _native.Buffer, address: int, host_pointer: int = 0) -> MemoryPointer:
        release = functools.partial(self.deallocations.add, buffer)
        return MemoryPointer(self, address, buffer.size, None, release, host_pointer=host_pointer)

    def memalloc(self, bytesize: int) -> MemoryPointer:
        buffer = self.deallocations.allocate(self.native.allocate, bytesize)
        return self._own(buffer, buffer.address)

    def memallocmanaged(self, bytesize: int, attach_global: bool = True) -> MemoryPointer:
        buffer = self.deallocations.allocate(
            self.native.allocate_managed, bytesize, bool(attach_global)
        )
        return self._own(buffer, buffer.address, buffer.address)

    def memhostalloc(
        self, bytesize: int, mapped: bool = False, portable: bool = False, wc: bool = False
    ) -> MemoryPointer:
        buffer = self.deallocations.allocate(
            self.native.allocate_pinned, bytesize, bool(mapped), bool(portable), bool(wc)
        )
        address = self.native.mapped_address(buffer) if mapped else buffer.address
        return self._own(buffer, address, buffer.address)

    def mempin(self, owner: object, pointer: int, size: int, mapped: bool = False) -> MemoryPointer:
        """Pins memory of `owner` until the result goes."""
        buffer = self.native.pin(pointer, size, bool(mapped))
        address = self.native.mapped_address(buffer) if mapped else pointer
        return MemoryPointer(self, address, size, owner, buffer.free, host_pointer=pointer)

    def create_stream(self) -> Stream:
        owned = self.native.create_stream()
        return Stream(self, owned.handle, owned)

    def create_external_stream(self, ptr: int) -> Stream:
        if not isinstance(ptr, int) or ptr < 0:
            raise TypeError(f"ptr for external stream must be an int, not {ptr!r}")
        return Stream(self, ptr, external=True)

    def get_default_stream(self) -> Stream:
        return Stream(self, _streams.DEFAULT)

    def get_legacy_default_stream(self) -> Stream:
        return Stream(self, _streams.LEGACY)

    def get_per_thread_default_stream(self) -> Stream:
        return Stream(self, _streams.PER_THREAD)

    def create_event(self, timing: bool = True) -> Event:
        return Event(self, timing)


_contexts: dict[int, Context] = {}


def context_of(ordinal: int) -> Context:
    return _contexts.get(ordinal) or _contexts.setdefault(ordinal, Context(Device(ordinal)))


def get_context(devnum: int | None = None) -> Context:
    """The current context, after making that of device `devnum` current if one is given."""
    ordinal = _native.active_device() if devnum is None else None
    if ordinal is None:
        ordinal = operator.index(devnum or 0)
        _native.activate_device(ordinal)
    return context_of(ordinal)
