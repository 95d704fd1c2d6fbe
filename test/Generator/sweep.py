"""Checks short chains of operations on the device that KJIT_DEVICE names. See docs/testing.md."""

import argparse
import contextlib
import os
import signal
import sys
import textwrap
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kernelgen import workers
from kernelgen.chains import kernels, shapes
from kernelgen.chains.kernels import Failure, Kernel
from kernelgen.chains.operations import TYPES
from kernelgen.chains.shapes import Chain

_PATIENCE = 60
_FAULTS_SHOWN = 2


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="chooses the data, constants and random chains")
    add("-j", "--jobs", type=int, default=1, help="how many processes compile and launch")
    add("--type", action="append", choices=TYPES, help="only chains that give these")
    add("--random", type=int, default=4500, metavar="N", help="random chains of each type")
    add("--kernels", type=int, metavar="N", help="only the first N kernels of each type")
    add("--groups", type=int, default=15, metavar="N", help="how many failures are cut down")
    add("--output", type=Path, metavar="FILE", help="where every failure is written in full")
    return parser.parse_args()


def batches(options: argparse.Namespace) -> Iterator[list[Chain]]:
    size = kernels.CHAINS_IN_A_KERNEL
    for dtype in options.type or TYPES:
        chains = shapes.Shapes(dtype, options.seed).chains(options.random)
        for first in range(0, len(chains), size)[: options.kernels]:
            yield shapes.numbered(chains[first : first + size])


def described(failure: Failure) -> str:
    text = f"{Kernel([failure.chain]).text}\n{failure.example}"
    return f"wrong at {' and '.join(failure.levels)}:\n{textwrap.indent(text, '  ')}\n"


class Sweep:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.checked = 0
        self.failures: list[Failure] = []
        #: Kernels that gave no result, each with the reason.
        self.faults: list[tuple[list[Chain], workers.Fault]] = []
        self.stopped = False
        self._batches, self._lock = batches(options), threading.Lock()

    def stop(self) -> None:
        self.stopped = True

    def _next_batch(self) -> list[Chain] | None:
        with self._lock:
            return None if self.stopped else next(self._batches, None)

    def work(self) -> None:
        with contextlib.closing(workers.Worker(_PATIENCE)) as worker:
            while chains := self._next_batch():
                try:
                    found = worker.call(kernels.failures, chains, self.options.seed)
                except workers.Fault as fault:
                    self.faults.append((chains, fault))
                    continue
                with self._lock:
                    self.checked += len(chains)
                    self.failures += found

    def show_groups(self, worker: workers.Worker) -> None:
        """A failure that holds all the operations of a simpler one is taken for the same."""
        left = sorted(self.failures, key=lambda f: (len(f.chain.operations), f.chain.turns))
        for _ in range(self.options.groups):
            if not left:
                return
            smallest = worker.call(kernels.cut_down, left[0], self.options.seed)
            cause = {*(smallest or left[0]).chain.operations}
            others = [failure for failure in left[1:] if not cause <= {*failure.chain.operations}]
            where = "" if smallest else ", though not in a kernel of its own,"
            print(f"{len(left) - len(others)} like this one{where} are", end=" ")
            print(described(smallest or left[0]), flush=True)
            left = others
        if left:
            types = Counter(failure.chain.expression.dtype for failure in left)
            print(f"{len(left)} more are wrong: {dict(types)}")

    def show_faults(self, worker: workers.Worker) -> None:
        for chains, fault in self.faults[:_FAULTS_SHOWN]:
            while len(chains) > 1:
                first, rest = chains[: len(chains) // 2], chains[len(chains) // 2 :]
                try:
                    worker.call(kernels.failures, first, self.options.seed)
                    chains = rest
                except workers.Fault as again:
                    chains, fault = first, again
            print(f"{str(fault)[-1000:]}\nprobably from:\n{Kernel(chains).text}\n", flush=True)

    def write(self, path: Path) -> None:
        texts = [f"{fault}\n{Kernel(chains).text}\n" for chains, fault in self.faults]
        path.write_text("\n".join([*map(described, self.failures), *texts]))


def main() -> int:
    workers.set_environment()
    options, start = parse_options(), time.monotonic()
    sweep = Sweep(options)
    for request in workers.STOP_REQUESTS:
        signal.signal(request, lambda *_: sweep.stop())
    with ThreadPoolExecutor(options.jobs) as threads:
        try:
            list(threads.map(Sweep.work, [sweep] * options.jobs))
            was_cut_short = sweep.stopped
        finally:
            sweep.stop()
    print(f"on {os.environ['KJIT_DEVICE']}, in {time.monotonic() - start:.0f} s", flush=True)
    if options.output:
        sweep.write(options.output)
    with contextlib.closing(workers.Worker(_PATIENCE)) as worker:
        sweep.show_groups(worker)
        sweep.show_faults(worker)
    wrong, lost = len(sweep.failures), len(sweep.faults)
    print(f"{sweep.checked} chains: {wrong} wrong; {lost} kernels did not run")
    return bool(wrong or lost or was_cut_short)


if __name__ == "__main__":
    sys.exit(main())
