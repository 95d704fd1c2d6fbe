"""Counts the allocate-and-free pairs in a second, on kjit's heap and on the driver's.

KJIT_BIN_DIR names the folder that holds kjit-bench (default: build/bin).
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common.machine import describe_gpu
from common.processes import BenchError, kjit_bench
from workloads.cases import FOLDER

THREADS, STEPS, BLOCK = 270_000, 4, 256
LEAST_BYTES, MOST_BYTES = 16, 4096
HEAP_BYTES = 4 << 30


def measure(sizes: NDArray[np.int64], folder: Path) -> tuple[float, float]:
    """The pairs in a second of kjit, and of the driver."""
    ours, theirs = folder / "kjit.npy", folder / "twin.npy"
    np.save(folder / "words.npy", (sizes // 4).astype(np.int32))
    seconds = kjit_bench(
        "compare",
        FOLDER / "heap.py",
        "--kernel=allocate_and_free",
        f"--grid={-(-THREADS // BLOCK)}",
        f"--block={BLOCK}",
        f"--twin={FOLDER / 'heap.cu'}",
        f"--twin-sizes={STEPS},{THREADS}",
        f"--twin-output={theirs}",
        f"--twin-heap={HEAP_BYTES}",
        f"in:{folder / 'words.npy'}",
        f"out:{ours}:int32[{THREADS}]",
    )
    for output in (ours, theirs):
        if (np.load(output) != np.arange(THREADS) + sum(range(STEPS))).any():
            raise BenchError(f"the output of the {output.stem} kernel is wrong")
    return sizes.size / float(seconds["kjit"]), sizes.size / float(seconds["twin"])


def main() -> int:
    os.environ["KJIT_HEAP_BYTES"] = str(HEAP_BYTES)
    random, shape = np.random.default_rng(0), (STEPS, THREADS)
    exponents = random.uniform(np.log(LEAST_BYTES), np.log(MOST_BYTES), shape)
    mixes = {
        "uniform": random.integers(LEAST_BYTES, MOST_BYTES + 1, shape),
        "log-uniform": np.exp(exponents).round().astype(np.int64),
    }
    try:
        print(describe_gpu(), end="\n\n")
        print(
            f"Millions of pairs a second: {THREADS} threads, {LEAST_BYTES} to {MOST_BYTES} bytes."
        )
        print("\n| sizes | kjit | the driver's malloc | ratio |\n| --- | ---: | ---: | ---: |")
        for name, sizes in mixes.items():
            with tempfile.TemporaryDirectory(prefix="kjit-bench-") as folder:
                ours, theirs = measure(sizes, Path(folder))
            print(
                f"| {name} | {ours / 1e6:.0f} | {theirs / 1e6:.2f} | {ours / theirs:.0f} |",
                flush=True,
            )
    except BenchError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
