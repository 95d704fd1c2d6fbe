"""Times vectorize, guvectorize, reduce and transpose on a GPU, beside numba-cuda's.

    python benchmarks/ufuncs.py

It needs both packages. Each time is that of a call on device arrays, Python's part included.
"""

import importlib
import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

Cases = dict[str, Callable[[], Any]]


def cases_for(package: str) -> Cases:
    cuda = importlib.import_module(f"{package}.cuda")
    transpose = importlib.import_module(f"{package}.cuda.kernels.transpose").transpose

    @cuda.vectorize(["float32(float32, float32)"])  # type: ignore[untyped-decorator]
    def add(a: Any, b: Any) -> Any:
        return a + b

    @cuda.guvectorize(["(float32[:], float32[:])"], "(n)->()")  # type: ignore[untyped-decorator]
    def largest(row: Any, result: Any) -> None:
        best = row[0]
        for item in row:
            best = max(best, item)
        result[0] = best

    total = cuda.reduce(lambda a, b: a + b)
    side = 8192
    flat = cuda.to_device(np.random.default_rng(0).random(side * side, np.float32))
    out, small = cuda.device_array_like(flat), cuda.to_device(np.ones(1000, np.float32))
    matrix, out_matrix = flat.reshape(side, side), out.reshape(side, side)
    row, rows, maxima = flat[:side], flat.reshape(side * side // 8, 8), out[: side * side // 8]
    return {
        "vectorize, 2^26 floats": lambda: add(flat, flat, out=out),
        "vectorize, 1,000 floats": lambda: add(small, small, out=small),
        "vectorize, with a number": lambda: add(flat, 2.0, out=out),
        "vectorize, a row broadcast": lambda: add(matrix, row, out=out_matrix),
        "guvectorize, rows of 8": lambda: largest(rows, out=maxima),
        "reduce, 2^26 floats": lambda: total(flat, res=out),
        "transpose, 8192 square": lambda: transpose(matrix, out_matrix),
    }


def microseconds(call: Callable[[], Any], wait: Callable[[], None]) -> float:
    """The median of five batches, each of 20 calls or of 0.1 s."""
    call()
    batches = []
    for _ in range(5):
        wait()
        start, calls = time.perf_counter(), 0
        while calls < 20 and time.perf_counter() < start + 0.1:
            call()
            calls += 1
        wait()
        batches.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(batches)


def main() -> None:
    warnings.simplefilter("ignore")
    ours, theirs = cases_for("kjit"), cases_for("numba")
    wait = importlib.import_module("kjit.cuda").synchronize
    print("| call | kjit, µs | numba-cuda, µs |\n| --- | ---: | ---: |")
    for name, call in ours.items():
        times = microseconds(call, wait), microseconds(theirs[name], wait)
        print(f"| {name} | {times[0]:,.0f} | {times[1]:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
