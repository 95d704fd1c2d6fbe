"""Calls functions in another process, so that a crash or a hang is a finding like any other."""

import contextlib
import multiprocessing
import os
import signal
import traceback
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

T = TypeVar("T")

#: They may reach the whole process group, and must not pass for a crash.
STOP_REQUESTS = signal.SIGINT, signal.SIGTERM


class Fault(Exception):
    """Its arguments are the kind of fault, and what was seen."""

    def __str__(self) -> str:
        return ": ".join(self.args)


def set_environment() -> None:
    """For the workers, which inherit it."""
    os.environ.setdefault("KJIT_DEVICE", "cpu")
    # No build is seen twice, so neither kjit nor the driver is to keep one.
    os.environ |= {"KJIT_CACHE": "0", "CUDA_CACHE_DISABLE": "1", "OPENBLAS_NUM_THREADS": "1"}


def _serve(connection: Connection) -> None:
    warnings.simplefilter("ignore")
    for request in STOP_REQUESTS:
        signal.signal(request, signal.SIG_IGN)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            function, arguments = connection.recv()
            try:
                answer = function(*arguments)
            except Fault as fault:
                answer = fault
            except Exception:
                answer = Fault("the check could not run", traceback.format_exc())
            connection.send(answer)


class Worker:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._process = None

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Raises `Fault`, also for a crash, a hang or any other exception."""
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
        try:
            self._connection.send((function, arguments))
            answered = self._connection.poll(self._patience)
            answer = self._connection.recv() if answered else Fault("a hang", "no answer")
        except (EOFError, ConnectionError):
            self._process.join()
            answer = Fault("a crash", f"the exit code is {self._process.exitcode}")
        if isinstance(answer, Fault):
            # Its heap or its context may be spoilt.
            self.close()
            raise answer
        return answer

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._process = None
