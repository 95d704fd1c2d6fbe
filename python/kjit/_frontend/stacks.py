"""CPython's own compiler recurses in C, and ends the process if a thread's stack is small."""

from __future__ import annotations

import _thread
import os
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

_STACK_BYTES = 16 << 20
#: The size of new stacks is a setting of the whole process.
_resizing = _thread.allocate_lock()
os.register_at_fork(
    before=_resizing.acquire, after_in_parent=_resizing.release, after_in_child=_resizing.release
)


def with_large_stack(work: Callable[[], Result]) -> Result:
    if _thread.get_native_id() == os.getpid():
        return work()
    results: list[Result] = []
    failures: list[BaseException] = []
    running = _thread.allocate_lock()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as failure:
            failures.append(failure)
        finally:
            running.release()

    running.acquire()
    with _resizing:
        before = _thread.stack_size(_STACK_BYTES)
        try:
            _thread.start_new_thread(run, ())
        except RuntimeError:  # Python is exiting, or no more threads are allowed.
            run()
        finally:
            _thread.stack_size(before)
    running.acquire()
    if failures:
        raise failures.pop()
    return results[0]
