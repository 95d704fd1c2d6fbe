"""Times kernels on a GPU: kjit, the CUDA C++ and numba-cuda, on the same buffers.

The CUDA C++ is called "twin" here, even if it is an expert's.
"""

import importlib
import os
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import numpy as np

from common import twins
from common.peers import Loader
from common.processes import one_line
from common.row import Data, Request
from common.timing import Call, alternating_medians
from workloads.cases import Array, Case, Workload, relative_error
from workloads.groups import GROUPS

BATCH_SECONDS, MOST_LAUNCHES, BATCHES = 0.03, 200, 5
#: A launch that takes longer is timed once.
SLOW_SECONDS = 0.02
COPY_BYTES = 1 << 30
#: So that no first launch pays for what a compiler and the driver set up once.
WARM_UP = """
from numba import cuda

@cuda.jit
def halve(x):
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        x[i] /= 2
"""

Outputs = dict[str, list[Array]]


class Stopwatch:
    """`keep_busy` queues about as much work as a copy of COPY_BYTES is."""

    def __init__(self, cuda: Any, keep_busy: Call, batch_seconds: float) -> None:
        self._start, self._end = cuda.event(), cuda.event()
        self._keep_busy, self._batch_seconds = keep_busy, batch_seconds

    def _batch(self, launch: Call, launches: int) -> float:
        # These give the host a head start, so that a short kernel never waits for Python.
        for _ in range(4):
            self._keep_busy()
        self._start.record()
        for _ in range(launches):
            launch()
        self._end.record()
        self._end.synchronize()
        return float(self._start.elapsed_time(self._end)) / 1e3 / launches

    def seconds(self, launches: Mapping[str, Call]) -> dict[str, float]:
        """Of one launch of each. They have all been launched before."""
        first = {name: self._batch(launch, 1) for name, launch in launches.items()}
        batches = {
            name: partial(
                self._batch,
                launches[name],
                min(max(int(self._batch_seconds / seconds), 1), MOST_LAUNCHES),
            )
            for name, seconds in first.items()
            if seconds < SLOW_SECONDS
        }
        alternating_medians(batches, 1)  # A warm-up.
        return first | alternating_medians(batches, BATCHES)


class Compiler:
    def __init__(self, name: str) -> None:
        self._loader = Loader(name)
        self.cuda = self._loader.cuda
        self._loader.load(WARM_UP).halve[2, 32](self.cuda.to_device(np.ones(100)))

    def first_launch(
        self, name: str, workload: Workload, case: Case, arguments: Sequence[Any]
    ) -> tuple[Call, float]:
        """Gives the launch, and the seconds until its first has finished."""
        self.cuda.synchronize()
        start = time.perf_counter()
        kernel = self._loader.kernel(workload.file, name)
        if not kernel.signatures:  # Or else its decorator has done some of the compiling.
            start = time.perf_counter()
        launch = partial(kernel[case.grid, case.block], *arguments)
        launch()
        self.cuda.synchronize()
        return launch, time.perf_counter() - start


class NumbaCuda(Compiler):
    def __init__(self) -> None:
        # Its runtime allocates with the driver's malloc.
        limit = importlib.import_module("cuda.bindings.driver").CUlimit.CU_LIMIT_MALLOC_HEAP_SIZE
        twins.call("driver", "cuCtxSetLimit", limit, 1 << 30)
        super().__init__("numba-cuda")

    def view(self, value: Any) -> Any:
        if not hasattr(value, "gpu_data"):
            return value
        # The array interface would forget that a record is aligned.
        memory = self.cuda.as_cuda_array(value).gpu_data
        return self.cuda.devicearray.DeviceNDArray(
            value.shape, value.strides, value.dtype, gpu_data=memory
        )


def outputs_of(launch: Call, case: Case, arguments: Sequence[Any]) -> list[Array]:
    """What one launch writes, from the case's own start."""
    written = sorted({*case.updated, len(arguments) - 1})
    for position in written:
        arguments[position].copy_to_device(case.args[position])
    launch()
    arrays = [arguments[position].copy_to_host() for position in written]
    return [array.view(np.uint64) if array.dtype.names else array for array in arrays]


def disagreements(outputs: Outputs, tolerance: float, judge: str = "twin") -> dict[str, str]:
    """The contenders whose outputs are not the judge's."""
    found = {}
    for contender in outputs.keys() - {judge}:
        for ours, theirs in zip(outputs[contender], outputs[judge], strict=True):
            difference = 0 if np.array_equal(ours, theirs) else relative_error(ours, theirs)
            if not difference <= tolerance:  # NaN fails too.
                found[contender] = (
                    f"its output differs from the {judge}'s by {difference:.3g}; "
                    f"{tolerance:g} is allowed"
                )
    return found


class Race:
    def __init__(self, request: Request) -> None:
        os.environ["KJIT_DEVICE"] = "cuda"
        self._kjit = Compiler("kjit")
        self._buffers = [self._kjit.cuda.device_array(COPY_BYTES, np.uint8) for _ in range(2)]
        self._stopwatch = Stopwatch(self._kjit.cuda, self._copy, BATCH_SECONDS)
        # This makes the context current for the twins.
        twins.call("driver", "cuInit", 0)
        context = twins.call("driver", "cuDevicePrimaryCtxRetain", 0)
        twins.call("driver", "cuCtxSetCurrent", context)
        self._arch = "sm_{}{}".format(*self._kjit.cuda.get_current_device().compute_capability)
        self._numba = NumbaCuda() if "numba-cuda" in request.peers else None

    def _copy(self) -> None:
        to, source = (buffer.__cuda_array_interface__["data"][0] for buffer in self._buffers)
        twins.call("driver", "cuMemcpyDtoDAsync", to, source, COPY_BYTES, 0)

    def copy_bandwidth(self) -> float:
        return 2 * COPY_BYTES / self._stopwatch.seconds({"copy": self._copy})["copy"]

    def prepare(self, name: str, workload: Workload) -> tuple[Case, bytes]:
        """The inputs and the twin's cubin, which need no GPU."""
        cubin = twins.compile_twin(twins.source_of(workload.twins, name), self._arch)
        return workload.make(True), cubin

    def run(self, name: str, workload: Workload, case: Case, cubin: bytes) -> tuple[Data, Outputs]:
        cuda = self._kjit.cuda
        arguments = [cuda.to_device(value) if np.ndim(value) else value for value in case.args]
        launches: dict[str, Call] = {}
        first: dict[str, float] = {}
        launches["kjit"], first["kjit"] = self._kjit.first_launch(name, workload, case, arguments)
        launches["twin"] = twins.prepare(cubin, name, case, arguments)
        launches["twin"]()
        cuda.synchronize()
        entry: Data = {"first": first}
        if workload.memory_bound:
            entry["bytes"] = case.bytes_moved
        if self._numba:
            try:
                launches["numba-cuda"], first["numba-cuda"] = self._numba.first_launch(
                    name, workload, case, [*map(self._numba.view, arguments)]
                )
            except Exception as error:
                print(f"numba-cuda, {name}: {one_line(error)}", file=sys.stderr)
                entry["note"] = "does not compile"
        entry |= self._stopwatch.seconds(launches)
        # Only now, so that what is checked is the variant that was timed.
        return entry, {who: outputs_of(launch, case, arguments) for who, launch in launches.items()}


def cores_to_use() -> int:
    return min(len(os.sched_getaffinity(0)), 16)


def measure(group_name: str, request: Request) -> Data:
    group = GROUPS[group_name]
    race, names = Race(request), request.chosen(group)
    data: Data = {"copy": race.copy_bandwidth(), "times": {}, "faults": {}}
    # Cases are prepared and outputs compared on several cores, but never while anything is timed.
    share = cores_to_use()
    with ThreadPoolExecutor(share) as pool:
        for start in range(0, len(names), share):
            some = names[start : start + share]
            prepared = {name: pool.submit(race.prepare, name, group[name]) for name in some}
            wait(prepared.values())
            outputs, tolerances = {}, []
            for name in some:
                try:
                    case, cubin = prepared[name].result()
                    data["times"][name], outputs[name] = race.run(name, group[name], case, cubin)
                    tolerances.append(case.tolerance)
                except Exception as error:
                    data["faults"][name] = one_line(error)
            found = pool.map(disagreements, outputs.values(), tolerances)
            for name, wrong in zip(outputs, found, strict=True):
                if "numba-cuda" in wrong:
                    del data["times"][name]["numba-cuda"]
                    data["times"][name]["note"] = "wrong output"
                if "kjit" in wrong:
                    del data["times"][name]
                    data["faults"][name] = wrong["kjit"]
    return data
