"""Checks kjit on generated kernels, on the device that KJIT_DEVICE names. See docs/testing.md."""

import argparse
import contextlib
import os
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kernelgen import check, workers, writer
from kernelgen.case import Case
from kernelgen.workers import STOP_REQUESTS, Fault, Worker


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="the first seed; each seed gives one kernel")
    add("--count", type=int, default=20_000, help="how many kernels (default: 20000)")
    add("-j", "--jobs", type=int, default=1, help="how many processes compile and launch")
    add("--family", action="append", choices=[*writer.FAMILIES], help="only these")
    add("--large", type=float, metavar="SHARE", help="how often a grid may have 2**19 threads")
    strays = writer.Choices().stray_share
    add("--strays", type=float, default=strays, metavar="SHARE", help="how often sizes are wrong")
    add("--every-variant", action="store_true", help="turn off each optimisation in turn")
    add("--max-failures", type=int, default=20, metavar="N", help="stop after so many")
    add("--patience", type=float, default=60, metavar="SECONDS", help="after which it is a hang")
    add("--output", type=Path, default=Path(tempfile.gettempdir()), help="where reproducers go")
    add("--show", action="store_true", help="print each kernel")
    add("--replay", type=Path, metavar="FILE", help="check one reproducer instead")
    options = parser.parse_args()
    if options.large is None:
        options.large = 0.02 if os.environ["KJIT_DEVICE"] == "cpu" else 0.6
    return options


class Run:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.counts: Counter[str] = Counter()
        self.families: Counter[str] = Counter()
        self.discarded: Counter[str] = Counter()
        self.stopped = False
        self._lock = threading.Lock()

    def stop(self) -> None:
        """The kernels that have started still finish, so the seeds that ran have no gap."""
        self.stopped = True

    def work(self, seeds: Iterator[int]) -> None:
        with contextlib.closing(Worker(self.options.patience)) as worker:
            while not self.stopped and (seed := next(seeds, None)) is not None:
                start = time.monotonic()
                counts = self._check(seed, worker)
                if (seconds := time.monotonic() - start) > self.options.patience / 6:
                    used = (counts["oracle ms"] + counts["builds ms"]) / 1000
                    print(f"slow: seed {seed}, {seconds:.0f} s, {used:.1f} s of CPU", flush=True)

    def _check(self, seed: int, worker: Worker) -> Counter[str]:
        options, fault = self.options, None
        families = tuple(options.family or writer.FAMILIES)
        choices = writer.Choices(families, options.large, options.strays, options.every_variant)
        # In two steps, so that the case outlives a crash.
        chosen = check.Chosen("unwritten", None, Counter(), Counter())
        try:
            chosen = worker.call(check.first_defined, seed, choices)
            chosen.counts.update(worker.call(check.check, chosen.case))
        except Fault as raised:
            fault = raised
        self._record(seed, chosen, fault)
        return chosen.counts

    def _record(self, seed: int, chosen: check.Chosen, fault: Fault | None) -> None:
        with self._lock:
            self.families[chosen.family] += 1
            self.discarded.update(chosen.discarded)
            self.counts.update(chosen.counts, failed=int(bool(fault)))
            if fault:
                print(f"seed {seed}: {fault}", flush=True)
                self.stopped |= self.counts["failed"] >= self.options.max_failures
            if chosen.case and (fault or self.options.show):
                print(f"# Seed {seed}\n{chosen.case.to_text()}")
            if chosen.case and fault:
                self.options.output.mkdir(parents=True, exist_ok=True)
                path = self.options.output / f"kjit-seed-{seed}.py"
                path.write_text(chosen.case.to_text())
                print(f"to reproduce: {sys.executable} {sys.argv[0]} --replay {path}", flush=True)
            if self.families.total() % 500 == 0:
                print(
                    f"{self.families.total()} kernels, {self.counts['failed']} failed", flush=True
                )

    def summarise(self) -> None:
        def listed(counts: Counter[str]) -> str:
            return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "none"

        counts, total, first = self.counts, self.families.total(), self.options.seed
        print(f"seeds {first} to {first + total - 1} on {os.environ['KJIT_DEVICE']}")
        print(f"families: {listed(self.families)}")
        print(f"discarded: {listed(self.discarded)}")
        print(f"grids of 2**19 threads or more: {counts['large']}")
        for title, prefix in ("transformed", check.TRANSFORMED), ("with strays", check.STRAYED):
            names = [name for name in counts if name.startswith(prefix)]
            changed = Counter({name.removeprefix(prefix): counts[name] for name in names})
            print(f"{title}: {listed(changed)}")
        print(f"writing and the oracle: {counts['oracle ms'] // 1000} s of CPU time")
        print(f"builds: {counts['builds']}, in {counts['builds ms'] // 1000} s of CPU time")
        print(f"launches: {counts['launches']}, of which {counts['raised']} rightly raised")
        print(f"stray indices: in {counts['strayed']}, and only unused reads in {counts['spared']}")
        print(f"allocations: {counts['allocations']}")
        print(f"{total} kernels: {total - counts['failed']} agreed, {counts['failed']} failed")


def replay(path: Path, patience: float) -> bool:
    with contextlib.closing(Worker(patience)) as worker:
        try:
            worker.call(check.replay, Case.from_text(path.read_text()))
        except Fault as fault:
            print(fault)
            return False
    print("agreed")
    return True


def main() -> int:
    workers.set_environment()
    # A small heap soon reuses what was freed too early.
    os.environ.setdefault("KJIT_HEAP_BYTES", str(4 << 20))
    os.environ.setdefault("KJIT_STACK_BYTES", "8192")
    os.environ.setdefault("KJIT_VERIFY", "1")
    options = parse_options()
    if options.replay:
        return not replay(options.replay, options.patience)
    run, seeds = Run(options), iter(range(options.seed, options.seed + options.count))
    for request in STOP_REQUESTS:
        signal.signal(request, lambda *_: run.stop())
    with ThreadPoolExecutor(options.jobs) as threads:
        try:
            list(threads.map(run.work, [seeds] * options.jobs))
        finally:
            run.stop()
    run.summarise()
    return bool(run.counts["failed"])


if __name__ == "__main__":
    sys.exit(main())
