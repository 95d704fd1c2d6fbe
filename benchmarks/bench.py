"""Times the workloads at full size on a GPU, each beside its twin in CUDA C++.

KJIT_BIN_DIR names the folder that holds kjit-bench (default: build/bin).
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from workloads.cases import FOLDER, WORKLOADS, relative_error

BIN_DIR = Path(os.environ.get("KJIT_BIN_DIR", Path(__file__).parents[1] / "build" / "bin"))


class BenchError(Exception):
    pass


@dataclass
class Timing:
    kjit_ms: float
    twin_ms: float
    difference: float

    @property
    def ratio(self) -> float:
        return self.kjit_ms / self.twin_ms


def kjit_bench(*arguments: str | Path) -> dict[str, str]:
    """Runs the tool, and reads its `name: value` lines."""
    try:
        done = subprocess.run(
            [BIN_DIR / "kjit-bench", *arguments], capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise BenchError(f"{error}; run tools/dev build, or set KJIT_BIN_DIR") from error
    if done.returncode != 0:
        raise BenchError(done.stderr.strip() or f"kjit-bench ended with status {done.returncode}")
    return dict(line.split(": ", 1) for line in done.stdout.splitlines())


def describe_machine() -> str:
    facts = kjit_bench("describe")
    driver = f"for CUDA {facts['cuda']}"
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader", "--id=0"]
        done = subprocess.run(query, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            driver = f"{done.stdout.strip()} {driver}"
    return (
        f"{facts['card']}, driver {driver}. "
        f"kjit: {facts['arch']}, PTX {facts['ptx']}. Twins: NVRTC {facts['nvrtc']}."
    )


def commas(numbers: Any) -> str:
    return ",".join(map(str, numbers))


def input_argument(value: Any, path: Path) -> str:
    value = np.asarray(value)
    if value.ndim == 0:
        return f"{value.dtype}:{value.item()!r}"
    np.save(path, value)
    return f"in:{path}"


def measure(name: str, folder: Path) -> Timing:
    workload = WORKLOADS[name]
    case = workload.make(True)
    *inputs, output = case.args
    ours, theirs = folder / "kjit.npy", folder / "twin.npy"
    seconds = kjit_bench(
        "compare",
        workload.file,
        f"--kernel={name}",
        f"--grid={commas(case.grid)}",
        f"--block={commas(case.block)}",
        f"--twin={FOLDER / 'twins.cu'}",
        f"--twin-sizes={commas(case.sizes)}",
        f"--twin-output={theirs}",
        *(input_argument(value, folder / f"{i}.npy") for i, value in enumerate(inputs)),
        f"out:{ours}:{output.dtype}[{commas(output.shape)}]",
    )
    difference = relative_error(np.load(ours), np.load(theirs))
    if not difference <= case.tolerance:  # NaN fails too.
        raise BenchError(
            f"the output differs from the twin's by {difference:.3g}; {case.tolerance:g} is allowed"
        )
    return Timing(float(seconds["kjit"]) * 1e3, float(seconds["twin"]) * 1e3, difference)


def print_table(names: list[str]) -> dict[str, Timing]:
    """Prints each row as soon as it is measured. A workload that fails has no timing."""
    print("| kernel | kjit, ms | twin, ms | ratio | outputs differ by |")
    print("| --- | ---: | ---: | ---: | ---: |", flush=True)
    timings = {}
    for name in names:
        try:
            with tempfile.TemporaryDirectory(prefix="kjit-bench-") as folder:
                timing = timings[name] = measure(name, Path(folder))
        except BenchError as error:
            print(f"{name}: {error}", file=sys.stderr)
            print(f"| {name} | failed | | | |", flush=True)
            continue
        print(
            f"| {name} | {timing.kjit_ms:.3f} | {timing.twin_ms:.3f} | {timing.ratio:.2f} "
            f"| {timing.difference:.1g} |",
            flush=True,
        )
    return timings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(WORKLOADS))
    names = list(dict.fromkeys(parser.parse_args().names or WORKLOADS))
    if unknown := [name for name in names if name not in WORKLOADS]:
        parser.error(f"'{unknown[0]}' is not one of {', '.join(WORKLOADS)}")

    try:
        print(describe_machine(), end="\n\n")
    except BenchError as error:
        print(f"{error}\nThe benchmark needs an NVIDIA GPU, its driver and NVRTC.", file=sys.stderr)
        return 1

    timings = print_table(names)
    if len(timings) < len(names):
        return 1
    if ratios := [timings[name].ratio for name in names if not WORKLOADS[name].allocates]:
        print(
            f"\nGeometric mean of the {len(ratios)} that do not allocate: "
            f"{statistics.geometric_mean(ratios):.3f} times the twins' time."
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
