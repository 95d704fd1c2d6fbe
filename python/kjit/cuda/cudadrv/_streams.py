"""Streams and events."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from kjit import _native
from kjit.cuda.cudadrv.error import CudaAPIError

if TYPE_CHECKING:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from kjit.cuda.cudadrv._context import Context

# The driver's handles.
DEFAULT, LEGACY, PER_THREAD = 0, 1, 2


class HasStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


StreamLike: TypeAlias = HasStream | int | None


class Stream(_native.StreamBase):
    """A queue of work on a device."""

    def __init__(
        self, context: Context, handle: int, owner: object = None, external: bool = False
    ) -> None:
        super().__init__(handle)
        self.context = context
        self.external = external
        self._owner = owner
        self._callbacks: ThreadPoolExecutor | None = None

    def __int__(self) -> int:
        return self.handle or LEGACY

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle

    def __repr__(self) -> str:
        named = {DEFAULT: "Default", LEGACY: "Legacy default", PER_THREAD: "Per-thread default"}
        if self.handle in named:
            return f"<{named[self.handle]} CUDA stream on {self.context}>"
        return f"<{'External ' * self.external}CUDA stream {self.handle} on {self.context}>"

    def synchronize(self) -> None:
        """Waits for the stream's work, and raises what a kernel raised."""
        self.context.native.synchronize_stream(self.handle)

    def query(self) -> bool:
        """Whether all its work is done."""
        return self.context.native.is_done(self.handle)

    @contextlib.contextmanager
    def auto_synchronize(self) -> Iterator[Stream]:
        yield self
        self.synchronize()

    def add_callback(self, callback: Callable[[Stream, int, Any], object], arg: Any = None) -> None:
        """Has another thread call `callback(stream, status, arg)` after the work so far.

        Later work does not wait for it. A callback of the driver's own would need the GIL, and
        deadlock with any library that waits for the device while holding it.
        """
        from concurrent.futures import ThreadPoolExecutor

        done = self.context.native.create_event(False)
        done.record(self.handle)

        def call() -> None:
            status = 0
            try:
                done.wait()
            except CudaAPIError as error:
                status = error.code
            try:
                callback(self, status, arg)
            except Exception:
                import traceback

                traceback.print_exc()

        self._callbacks = self._callbacks or ThreadPoolExecutor(1, "kjit-stream")
        self._callbacks.submit(call)

    def async_done(self) -> asyncio.Future[Stream]:
        """A future of the stream, for when its work so far is done."""
        import asyncio

        loop = asyncio.get_running_loop()
        future: asyncio.Future[Stream] = loop.create_future()
        done = self.context.native.create_event(False)
        done.record(self.handle)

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

        self.add_callback(lambda _, status, __: loop.call_soon_threadsafe(resolve, status))
        return future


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
