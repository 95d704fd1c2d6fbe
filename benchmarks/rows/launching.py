"""The host's time for one launch of a small saxpy, from Python and from C++."""

import importlib
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from common import twins
from common.peers import Loader
from common.processes import BenchError, kjit_bench
from common.row import Data, Request, Row, Target, Unit, markdown, number
from common.timing import Call, alternating_medians
from workloads.cases import WORKLOADS, Array

GRID, BLOCK = 128, 32
FACTOR = np.float32(2)
# A batch is short enough for the driver's queue, so that the host never waits for the GPU.
LAUNCHES, BATCHES = 200, 25
RAW_KERNEL = "CuPy's RawKernel"


def _launches(kernel: Any, x: Any, y: Any, out: Any) -> None:
    for _ in range(LAUNCHES):
        kernel[GRID, BLOCK](FACTOR, x, y, out)


def _raw_launches(kernel: Any, x: Any, y: Any, out: Any) -> None:
    size = np.int32(GRID * BLOCK)
    for _ in range(LAUNCHES):
        kernel((GRID,), (BLOCK,), (FACTOR, x, y, out, size))


def _label(compiler: str, owner: str) -> str:
    return f"{compiler}, {'its own' if owner == compiler else owner} arrays"


def measure_python(request: Request) -> Data:
    os.environ["KJIT_DEVICE"] = "cuda"
    saxpy = WORKLOADS["saxpy"]
    loaders = {name: Loader(name) for name in ["kjit", *{"numba-cuda"} & {*request.peers}]}
    cuda = loaders["kjit"].cuda
    senders: dict[str, Callable[[Array], Any]] = {}
    if "CuPy" in request.peers:
        cupy = importlib.import_module("cupy")
        senders["CuPy"] = cupy.asarray
    if "PyTorch" in request.peers:
        torch = importlib.import_module("torch")
        senders["PyTorch"] = lambda array: torch.from_numpy(array).cuda()

    samplers = {}

    def add(label: str, launches: Callable[..., None], send: Callable[[Array], Any]) -> None:
        arrays = [send(np.ones(GRID * BLOCK, np.float32)) for _ in range(3)]
        batch = partial(launches, *arrays)
        batch()
        cuda.synchronize()
        if (cuda.as_cuda_array(arrays[-1]).copy_to_host() != FACTOR + 1).any():
            raise BenchError(f"{label}: the output is wrong")
        samplers[label] = partial(seconds_each, batch)

    def seconds_each(batch: Call) -> float:
        cuda.synchronize()
        start = time.perf_counter()
        batch()
        return (time.perf_counter() - start) / LAUNCHES

    for compiler, loader in loaders.items():
        launches = partial(_launches, loader.kernel(saxpy.file, "saxpy"))
        for owner, send in {compiler: loader.cuda.to_device, **senders}.items():
            add(_label(compiler, owner), launches, send)
    if "CuPy" in request.peers:
        raw = cupy.RawKernel(twins.source_of(saxpy.twins, "saxpy"), "saxpy")
        add(RAW_KERNEL, partial(_raw_launches, raw), cupy.asarray)
    return alternating_medians(samplers, BATCHES)


def measure_cpp(_: Request) -> Data:
    return {label: float(seconds) for label, seconds in kjit_bench("launch").items()}


def table(data: Data) -> str:
    return markdown(["launch", "µs"], [[label, number(data[label], 1e6)] for label in data])


def _foreign_arrays(owner: str) -> Target:
    return Target(
        f"a launch from Python, {owner} arrays",
        "numba-cuda",
        8,
        Unit.TIMES_FASTER,
        lambda data: (data[_label("numba-cuda", owner)] / data[_label("kjit", owner)], ""),
        needs=[owner, "numba-cuda"],
    )


FROM_PYTHON = Row(
    "launch",
    measure_python,
    table,
    [
        Target(
            "a launch from Python, kjit's arrays",
            RAW_KERNEL,
            1,
            Unit.TIMES_AS_LONG,
            lambda data: (data[_label("kjit", "kjit")] / data[RAW_KERNEL], ""),
            needs=["CuPy"],
        ),
        _foreign_arrays("CuPy"),
        _foreign_arrays("PyTorch"),
    ],
    needs_gpu=True,
    peers=["numba-cuda", "CuPy", "PyTorch"],
)
FROM_CPP = Row(
    "launch-cpp",
    measure_cpp,
    table,
    [
        Target(
            "a launch from C++",
            "cuLaunchKernel",
            1.15,
            Unit.TIMES_AS_LONG,
            lambda data: (data["kjit.hpp"] / data["cuLaunchKernel"], ""),
        )
    ],
    needs_gpu=True,
)
