"""The CPU device, beside numba-cuda's simulator and beside Numba's `prange`."""

import importlib
import os
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from common.peers import Loader
from common.processes import BenchError, in_new_process, one_line
from common.row import (
    Data,
    Request,
    Row,
    Target,
    Unit,
    largest_of,
    markdown,
    mean_cell,
    mean_of,
    number,
    ratios,
)
from common.timing import Call, alternating_medians, best_seconds, seconds_of
from workloads.cases import WORKLOADS, Array, Case, Shape, cover, f32, i32, noise, relative_error

#: Those of loops.py.
LOOPS = ["saxpy", "heat3d", "black_scholes", "mandelbrot", "convolve"]
ROUNDS = 5


def _check(name: str, out: Array, expected: Array, tolerance: float) -> None:
    if not relative_error(out, expected) <= tolerance:
        raise BenchError(f"the output of {name} is wrong")


def _on_cpu_device(
    loader: Loader, name: str, shape: tuple[Shape, Shape], values: Sequence[Any]
) -> tuple[Call, Array]:
    """A launch, and the output of its first run."""
    arguments = [loader.cuda.to_device(value) if np.ndim(value) else value for value in values]
    launch = partial(loader.kernel(WORKLOADS[name].file, name)[shape], *arguments)
    launch()
    return launch, arguments[-1].copy_to_host()


def _simulate(names: Sequence[str]) -> dict[str, float]:
    """It compiles nothing, so its first launch counts."""
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    loader, times = Loader("numba-cuda"), {}
    for name in names:
        case = WORKLOADS[name].make(False)
        try:
            kernel = loader.kernel(WORKLOADS[name].file, name)
            seconds = seconds_of(partial(kernel[case.grid, case.block], *case.args))
            _check(name, case.args[-1], case.reference(), case.tolerance)
            times[name] = seconds
        except Exception as error:
            print(f"the simulator, {name}: {one_line(error)}", file=sys.stderr)
    return times


def measure_simulator(request: Request) -> Data:
    os.environ["KJIT_DEVICE"] = "cpu"
    loader, times = Loader("kjit"), {}
    for name in request.chosen(WORKLOADS):
        case = WORKLOADS[name].make(False)
        launch, out = _on_cpu_device(loader, name, (case.grid, case.block), case.args)
        _check(name, out, case.reference(), case.tolerance)
        times[name] = {"kjit": best_seconds(launch)}
    if request.peers:
        for name, seconds in in_new_process(_simulate, list(times)).items():
            times[name]["peer"] = seconds
    return {"times": times}


def _for_a_cpu(name: str, small: Case) -> tuple[tuple[Shape, Shape], list[Any]]:
    """The launch shape and the arguments at a size between the small and the full one."""
    n, image, cube = 1 << 22, (512, 512), (160, 160, 160)
    makers: dict[str, Callable[[], list[Any]]] = {
        "saxpy": lambda: [f32(2.5), noise(n), noise(n), np.zeros(n, f32)],
        "heat3d": lambda: [noise(*cube), f32(0.125), np.zeros(cube, f32)],
        "black_scholes": lambda: [np.tile(a, 1000) if np.ndim(a) else a for a in small.args],
        "mandelbrot": lambda: [2.5 / image[0], i32(256), np.zeros(image, i32)],
        "convolve": lambda: [noise(n // 4 + 30), noise(31), np.zeros(n // 4, f32)],
    }
    arguments = makers[name]()
    return cover(arguments[-1].shape[::-1], small.block), arguments


def _after_a_pause(call: Call) -> float:
    time.sleep(0.1)  # The other's threads may spin after their work.
    return best_seconds(call, budget=0.1)


def measure_prange(request: Request) -> Data:
    os.environ["KJIT_DEVICE"] = "cpu"
    loader, times = Loader("kjit"), {}
    for name in request.chosen(PRANGE.workloads):
        small = WORKLOADS[name].make(False)
        shape, arguments = _for_a_cpu(name, small)
        launch, out = _on_cpu_device(loader, name, shape, arguments)
        samplers = {"kjit": partial(_after_a_pause, launch)}
        if request.peers:
            loop = partial(getattr(importlib.import_module("workloads.loops"), name), *arguments)
            loop()
            _check(name, out, arguments[-1], small.tolerance)
            samplers["peer"] = partial(_after_a_pause, loop)
        times[name] = alternating_medians(samplers, ROUNDS)
    return {"times": times}


def _table(peer: str, heading: str, over: str, under: str, data: Data) -> str:
    compared = ratios(data["times"], over, under)
    lines = [
        [
            name,
            number(entry["kjit"], 1e3),
            number(entry.get("peer"), 1e3) or ("does not run" if compared else ""),
            number(compared.get(name)),
        ]
        for name, entry in data["times"].items()
    ]
    lines.append(["**geometric mean**", "", "", mean_cell(compared)])
    return markdown(["kernel", "kjit, ms", f"{peer}, ms", heading], lines)


SIMULATOR = Row(
    "simulator",
    measure_simulator,
    partial(_table, "simulator", "simulator / kjit", "peer", "kjit"),
    [
        Target(
            "the CPU device, geometric mean",
            "numba-cuda's simulator",
            1000,
            Unit.TIMES_FASTER,
            lambda data: mean_of(ratios(data["times"], "peer", "kjit")),
            needs=["numba-cuda"],
        )
    ],
    peers=["numba-cuda"],
    workloads=WORKLOADS,
)
PRANGE = Row(
    "prange",
    measure_prange,
    partial(_table, "prange", "kjit / prange", "kjit", "peer"),
    [
        Target(
            "the CPU device, the worst kernel without barriers",
            "Numba's `prange`",
            1.5,
            Unit.TIMES_AS_LONG,
            lambda data: largest_of(ratios(data["times"], "kjit", "peer")),
            needs=["Numba"],
        )
    ],
    peers=["Numba"],
    workloads={name: WORKLOADS[name] for name in LOOPS},
)
