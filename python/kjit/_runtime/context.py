"""A device, and the context that holds its memory, streams and events."""

from __future__ import annotations

import contextlib
import functools
import operator
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

from kjit import _config, _native
from kjit._runtime import attributes, managers, streams
from kjit._runtime.errors import CudaDriverError
from kjit._runtime.ipc import IpcHandle
from kjit._runtime.managers import BaseCUDAMemoryManager, DefaultMemoryManager, MemoryInfo
from kjit._runtime.memory import MemoryPointer, PendingFrees
from kjit._runtime.streams import Event, Stream

# Freeing costs the CPU device no wait, and its memory is shared with everything else.
_CPU_PENDING_BYTES = 64 << 20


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
        if known in attributes.NUMBERS and _native.is_cpu():
            value = attributes.of_cpu().get(known, 0)
        elif known in attributes.NUMBERS:
            value = _native.device_attribute(self.id, attributes.NUMBERS[known])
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

    def get_device_identity(self) -> dict[str, int]:
        """What names it in every process, whichever devices that sees."""
        return {
            "pci_domain_id": self.PCI_DOMAIN_ID,
            "pci_bus_id": self.PCI_BUS_ID,
            "pci_device_id": self.PCI_DEVICE_ID,
        }

    @staticmethod
    def find(identity: dict[str, int]) -> Device | None:
        devices = map(Device, range(_native.device_count()))
        return next((gpu for gpu in devices if gpu.get_device_identity() == identity), None)

    @staticmethod
    def from_identity(identity: dict[str, int]) -> Device:
        if device := Device.find(identity):
            return device
        raise RuntimeError(f"this process sees no device {identity}; check CUDA_VISIBLE_DEVICES")

    def get_primary_context(self) -> Context:
        return context_for(_native.open_device(self.id))

    def reset(self) -> None:
        for context in live_contexts():
            if context.device == self:
                context.reset()


#: A reset unloads those whose linked code has callbacks, so that each teardown runs.
linked_kernels: weakref.WeakSet[_native.Dispatcher] = weakref.WeakSet()


class Context:
    """A CUDA context, primary or not, or the CPU's stand-in for one."""

    def __new__(cls, device: object, handle: Any) -> Context:
        """The object for a context that someone else made."""
        return context_for(_native.adopt_context(_native.address_of(handle)))

    def _start(self, native: _native.Device) -> None:
        self.native = native
        self.device = Device(native.ordinal)
        self.handle = native.context_handle
        share = int(_config.CUDA_DEALLOCS_RATIO * native.memory_info()[1])
        self.deallocations = PendingFrees(native, _CPU_PENDING_BYTES if _native.is_cpu() else share)
        self._manager: BaseCUDAMemoryManager = DefaultMemoryManager(context=self)
        self.kept_arrays = _native.KeptArrays(native)
        if _config.CUDA_NRT_STATS:
            _native.heap_of(native).enable_statistics(True)

    def __repr__(self) -> str:
        return f"<CUDA context {self.handle:#x} of device {self.device.id}>"

    @property
    def memory_manager(self) -> BaseCUDAMemoryManager:
        return self._manager

    @memory_manager.setter
    def memory_manager(self, manager: BaseCUDAMemoryManager) -> None:
        self._manager = manager
        with self._made_current():
            manager.initialize()
        self._share_manager()

    def _has_plugin(self) -> bool:
        return not isinstance(self._manager, DefaultMemoryManager)

    def _share_manager(self) -> None:
        """Has the heap and staging buffers come from the plugin, if there is one."""
        self.native.allocate_with(self._allocate_for_native if self._has_plugin() else None)

    def _allocate_for_native(self, size: int) -> MemoryPointer | None:
        try:
            return self._manager.memalloc(size)
        except MemoryError:
            return None

    @contextlib.contextmanager
    def _made_current(self) -> Iterator[None]:
        self.push()
        try:
            yield
        finally:
            self.pop()

    def push(self) -> None:
        """Makes it current on this thread until `pop`."""
        _native.push_device(self.native)

    def pop(self) -> None:
        _native.activate_device(None)

    def synchronize(self) -> None:
        self.native.synchronize()
        self.deallocations.clear()

    def reset(self) -> None:
        """Frees what is no longer used. Arrays and kernels that are alive stay valid."""
        for kernel in list(linked_kernels):
            kernel._unload_from(self.native)
        self.deallocations.clear()
        # A plugin may free all that it has given, and the heap must not be among that.
        self.native.allocate_with(None)
        self._manager.reset()
        self._share_manager()
        self.native.trim()

    @contextlib.contextmanager
    def defer_cleanup(self) -> Iterator[None]:
        with self._manager.defer_cleanup(), self.deallocations.disable():
            yield

    def get_memory_info(self) -> MemoryInfo:
        return self._manager.get_memory_info()

    def memalloc(self, bytesize: int) -> MemoryPointer:
        if not self._has_plugin():
            return self._manager.memalloc(bytesize)
        if bytesize == 0:
            return MemoryPointer(self, 0, 0)
        with self._made_current():
            memory = self.deallocations.allocate(self._manager.memalloc, bytesize)
        retire = functools.partial(self._retire, [memory])
        return MemoryPointer(self, memory.device_pointer, bytesize, finalizer=retire)

    def _retire(self, held: list[MemoryPointer]) -> None:
        """A plugin hands memory out again at once, so it gets none that a kernel may still use."""
        with contextlib.suppress(CudaDriverError):
            if not self.deallocations.is_disabled and self.native.is_known_idle():
                held.clear()
            else:
                self.deallocations.add(lambda: self.native.retire(held.pop()), held[0].size)

    def memallocmanaged(self, bytesize: int, attach_global: bool = True) -> MemoryPointer:
        manager: Any = self._manager
        if not hasattr(manager, "memallocmanaged"):
            manager = DefaultMemoryManager(context=self)
        memory: MemoryPointer = manager.memallocmanaged(bytesize, attach_global)
        return memory

    def memhostalloc(
        self, bytesize: int, mapped: bool = False, portable: bool = False, wc: bool = False
    ) -> MemoryPointer:
        return self._manager.memhostalloc(bytesize, mapped, portable, wc)

    def mempin(self, owner: object, pointer: int, size: int, mapped: bool = False) -> MemoryPointer:
        return self._manager.mempin(owner, pointer, size, mapped)

    def get_ipc_handle(self, memory: MemoryPointer) -> IpcHandle:
        with self._made_current():
            return self._manager.get_ipc_handle(memory)

    def can_access_peer(self, peer_device: Any) -> bool:
        return _native.can_access_peer(self.device.id, int(getattr(peer_device, "id", peer_device)))

    def enable_peer_access(self, peer_context: Any, flags: int = 0) -> None:
        """Lets kernels here use the memory of another GPU's context."""
        peer = peer_context if isinstance(peer_context, Context) else Context(None, peer_context)
        self.native.enable_peer_access(peer.native)

    def create_stream(self) -> Stream:
        owned = self.native.create_stream()
        return streams.remembered(Stream(self, owned.handle, owned))

    def create_external_stream(self, ptr: Any) -> Stream:
        try:
            return streams.kept_alive(self, _native.address_of(ptr))
        except TypeError as error:
            raise TypeError(f"ptr for external stream must be an int: {error}") from None

    def get_default_stream(self) -> Stream:
        return Stream(self, streams.DEFAULT)

    def get_legacy_default_stream(self) -> Stream:
        return Stream(self, streams.LEGACY)

    def get_per_thread_default_stream(self) -> Stream:
        return Stream(self, streams.PER_THREAD)

    def create_event(self, timing: bool = True) -> Event:
        return Event(self, timing)


_contexts: dict[_native.Device, Context] = {}


def live_contexts() -> list[Context]:
    for native in list(_contexts):
        if native.is_lost():
            _contexts.pop(native, None)
    return list(_contexts.values())


def context_for(native: _native.Device) -> Context:
    if known := _contexts.get(native):
        return known
    plugin = managers.chosen()
    live_contexts()
    fresh = object.__new__(Context)
    fresh._start(native)
    context = _contexts.setdefault(native, fresh)
    if context is fresh and plugin is not DefaultMemoryManager:
        context.memory_manager = plugin(context=context)
    return context


def get_context(devnum: int | None = None) -> Context:
    """The current context, after making that of device `devnum` current if one is given."""
    native = _native.active_device()
    if native is None or devnum not in (None, native.ordinal):
        native = _native.open_device(operator.index(devnum or 0))
        _native.activate_device(native)
    return context_for(native)


def set_memory_manager(mm_plugin: type[BaseCUDAMemoryManager]) -> None:
    """From now on every context allocates with an instance of this class."""
    managers.choose(mm_plugin)
    for context in live_contexts():
        context.memory_manager = mm_plugin(context=context)
