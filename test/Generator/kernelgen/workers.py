"""Checks cases in another process, so that a crash or a hang is a finding like any other."""

import contextlib
import multiprocessing
import signal
import time
import traceback
import warnings
from collections import Counter
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from . import oracle
from .case import Case

#: They may reach the whole process group, and must not pass for a crash.
STOP_REQUESTS = signal.SIGINT, signal.SIGTERM


@dataclass
class Verdict:
    #: Empty if all agreed.
    fault: str = ""
    detail: str = ""
    counts: Counter[str] = field(default_factory=Counter)


def _serve(connection: Connection) -> None:
    from .check import Disagreement, check

    warnings.simplefilter("ignore")
    for request in STOP_REQUESTS:
        signal.signal(request, signal.SIG_IGN)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            case, start = connection.recv(), time.process_time()
            try:
                verdict = Verdict(counts=check(case))
            except oracle.Unspecified as unspecified:
                connection.send(unspecified)
                continue
            except Disagreement as disagreement:
                verdict = Verdict(*map(str, disagreement.args))
            except Exception:
                verdict = Verdict("the check could not run", traceback.format_exc())
            verdict.counts["milliseconds"] = round(1000 * (time.process_time() - start))
            connection.send(verdict)


class Worker:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._process = None

    def judge(self, case: Case) -> Verdict:
        """Raises `oracle.Unspecified` for a case that has no single right result."""
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
        self._connection.send(case)
        try:
            answered = self._connection.poll(self._patience)
            verdict = self._connection.recv() if answered else Verdict("a hang", "no answer")
        except (EOFError, ConnectionError):
            self._process.join()
            verdict = Verdict("a crash", f"the exit code is {self._process.exitcode}")
        if isinstance(verdict, oracle.Unspecified):
            raise verdict
        if verdict.fault:
            # Its heap or its context may be spoilt.
            self.close()
        return verdict

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._process = None
