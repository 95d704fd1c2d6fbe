"""Streams and events."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import weakref
from _thread import LockType, allocate_lock
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from kjit import _lazy, _native
from kjit._runtime.errors import CudaAPIError

if TYPE_CHECKING:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from kjit._runtime.context import Context

# The driver's handles.
DEFAULT, LEGACY, PER_THREAD = 0, 1, 2


class HasStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


StreamLike: TypeAlias = HasStream | int | None


#: Each is locked until its callback has run.
_callbacks: set[LockType] = set()
os.register_at_fork(after_in_child=_callbacks.clear)

#: Their threads do not survive a fork.
_waiters: weakref.WeakKeyDictionary[Stream, ThreadPoolExecutor] = weakref.WeakKeyDictionary()
os.register_at_fork(after_in_child=_waiters.clear)


@atexit.register
def _finish_callbacks() -> None:
    """They need the interpreter."""
    for unfinished in list(_callbacks):
        unfinished.acquire()


class Stream(_native.StreamBase):
    """A queue of work on a device."""

    def __init__(
        self, context: Context, handle: int, owner: object = None, external: bool = False
    ) -> None:
        super().__init__(handle)
        self.context = context
        self.external = external
        self._owner = owner

    def __int__(self) -> int:
        return _native.stream_handle(self) or LEGACY

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, _native.stream_handle(self)

    def __repr__(self) -> str:
        named = {DEFAULT: "Default", LEGACY: "Legacy default", PER_THREAD: "Per-thread default"}
        if self.handle in named:
            return f"<{named[self.handle]} CUDA stream on {self.context}>"
        return f"<{'External ' * self.external}CUDA stream {self.handle} on {self.context}>"

    def synchronize(self) -> None:
        """Waits for the stream's work, and raises what a kernel raised."""
        self.context.native.synchronize_stream(_native.stream_handle(self))

    def query(self) -> bool:
        """Whether all its work is done."""
        return self.context.native.is_done(_native.stream_handle(self))

    @contextlib.contextmanager
    def auto_synchronize(self) -> Iterator[Stream]:
        yield self
        self.synchronize()

    def add_callback(self, callback: Callable[[Stream, int, Any], object], arg: Any = None) -> None:
        """Calls `callback(stream, status, arg)` between the work so far and the later work.

        On a GPU a thread of the driver's calls it, and it must not use the GPU.
        """
        unfinished = allocate_lock()
        unfinished.acquire()

        def call(status: int) -> None:
            try:
                callback(self, status, arg)
            except Exception:
                _lazy.load("traceback").print_exc()
            finally:
                _callbacks.discard(unfinished)
                unfinished.release()

        _callbacks.add(unfinished)
        try:
            self.context.native.add_callback(_native.stream_handle(self), call)
        except BaseException:
            _callbacks.discard(unfinished)
            raise

    def async_done(self) -> asyncio.Future[Stream]:
        """A future of the stream, for when its work so far is done."""
        loop = _lazy.load("asyncio").get_running_loop()
        future: asyncio.Future[Stream] = loop.create_future()
        done = self.context.native.create_event(False)
        done.record(_native.stream_handle(self))

        def resolve(status: int) -> None:
            if future.done():
                return
            try:
                if status:
                    raise CudaAPIError(status, "work on the stream failed")
                done.raise_kernel_error()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(self)

        def wait() -> None:
            status = 0
            try:
                done.wait()
            except CudaAPIError as error:
                status = error.code
            with contextlib.suppress(RuntimeError):  # The loop may have been closed.
                loop.call_soon_threadsafe(resolve, status)

        # Unlike a callback, this holds back no later work.
        if self not in _waiters:
            _waiters[self] = _lazy.load("concurrent.futures.thread").ThreadPoolExecutor(
                1, "kjit-stream"
            )
        _waiters[self].submit(wait)
        return future


_made_here: weakref.WeakValueDictionary[int, Stream] = weakref.WeakValueDictionary()


def remembered(stream: Stream) -> Stream:
    _made_here[stream.handle] = stream
    return stream


def kept_alive(context: Context, handle: int) -> Stream:
    """Another's stream, with the object whose end would destroy it, where that can be found."""
    owner: Any = _made_here.get(handle)
    if owner is None and handle > PER_THREAD and (cupy := sys.modules.get("cupy")):
        current = cupy.cuda.get_current_stream()
        owner = current if current.ptr == handle else None
    return Stream(context, handle, owner, external=True)


class Event:
    """A point in a stream's work."""

    def __init__(self, context: Context, timing: bool = True) -> None:
        self.context = context
        self._event = context.native.create_event(bool(timing))

    @property
    def handle(self) -> int:
        return self._event.handle

    def record(self, stream: StreamLike = 0) -> None:
        self._event.record(_native.stream_handle(stream))

    def wait(self, stream: StreamLike = 0) -> None:
        """Holds back the later work of `stream` until the event is done."""
        self._event.delay(_native.stream_handle(stream))

    def query(self) -> bool:
        return self._event.is_done()

    def synchronize(self) -> None:
        self._event.wait()
        self._event.raise_kernel_error()

    def elapsed_time(self, evtend: Event) -> float:
        """In milliseconds."""
        return 1000 * self._event.seconds_until(evtend._event)
