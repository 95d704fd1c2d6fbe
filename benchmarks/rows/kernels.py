"""Kernel time on a GPU: kjit, the twin and numba-cuda, on the same buffers."""

import importlib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from common import twins
from common.peers import Loader
from common.processes import one_line
from common.row import (
    Data,
    Figure,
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
from common.timing import Call, alternating_medians
from workloads.assorted_cases import ASSORTED
from workloads.cases import WORKLOADS, Array, Case, Workload, relative_error

BATCH_SECONDS, MOST_LAUNCHES, BATCHES = 0.03, 200, 5
#: A launch that takes longer is timed once.
SLOW_SECONDS = 0.1
COPY_BYTES = 1 << 30
#: Its twin knows a bound that the Python kernel does not.
UNEVEN = "edit_distance"

Outputs = dict[str, list[Array]]


class Stopwatch:
    def __init__(self, cuda: Any) -> None:
        self._start, self._end = cuda.event(), cuda.event()
        self._buffers = [cuda.device_array(COPY_BYTES, np.uint8) for _ in range(2)]

    def copy(self) -> None:
        to, source = (buffer.__cuda_array_interface__["data"][0] for buffer in self._buffers)
        twins.call("driver", "cuMemcpyDtoDAsync", to, source, COPY_BYTES, 0)

    def _batch(self, launch: Call, launches: int) -> float:
        # These give the host a head start, so that a short kernel never waits for Python.
        for _ in range(4):
            self.copy()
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
                min(max(int(BATCH_SECONDS / seconds), 1), MOST_LAUNCHES),
            )
            for name, seconds in first.items()
            if seconds < SLOW_SECONDS
        }
        alternating_medians(batches, 1)  # A warm-up.
        return first | alternating_medians(batches, BATCHES)


class NumbaCuda:
    def __init__(self) -> None:
        self._loader = Loader("numba-cuda")
        # Its runtime allocates with the driver's malloc.
        limit = importlib.import_module("cuda.bindings.driver").CUlimit.CU_LIMIT_MALLOC_HEAP_SIZE
        twins.call("driver", "cuCtxSetLimit", limit, 1 << 30)

    def _view(self, array: Any) -> Any:
        # The array interface would forget that a record is aligned.
        cuda = self._loader.cuda
        memory = cuda.as_cuda_array(array).gpu_data
        return cuda.devicearray.DeviceNDArray(
            array.shape, array.strides, array.dtype, gpu_data=memory
        )

    def prepare(self, name: str, workload: Workload, case: Case, arguments: Sequence[Any]) -> Call:
        views = [self._view(value) if hasattr(value, "gpu_data") else value for value in arguments]
        launch = partial(self._loader.kernel(workload.file, name)[case.grid, case.block], *views)
        launch()
        return launch


def outputs_of(launch: Call, case: Case, arguments: Sequence[Any]) -> list[Array]:
    """What one launch writes, from the case's own start."""
    written = sorted({*case.updated, len(arguments) - 1})
    for position in written:
        arguments[position].copy_to_device(case.args[position])
    launch()
    arrays = [arguments[position].copy_to_host() for position in written]
    return [array.view(np.uint64) if array.dtype.names else array for array in arrays]


def disagreements(outputs: Outputs, tolerance: float) -> dict[str, str]:
    """The contenders whose outputs are not the twin's."""
    found = {}
    for contender in outputs.keys() - {"twin"}:
        for ours, theirs in zip(outputs[contender], outputs["twin"], strict=True):
            difference = 0 if np.array_equal(ours, theirs) else relative_error(ours, theirs)
            if not difference <= tolerance:  # NaN fails too.
                found[contender] = (
                    f"its output differs from the twin's by {difference:.3g}; "
                    f"{tolerance:g} is allowed"
                )
    return found


class Race:
    def __init__(self, request: Request) -> None:
        os.environ["KJIT_DEVICE"] = "cuda"
        self._kjit = Loader("kjit")
        self._stopwatch = Stopwatch(self._kjit.cuda)
        # This makes the context current for the twins.
        twins.call("driver", "cuInit", 0)
        context = twins.call("driver", "cuDevicePrimaryCtxRetain", 0)
        twins.call("driver", "cuCtxSetCurrent", context)
        self._arch = "sm_{}{}".format(*self._kjit.cuda.get_current_device().compute_capability)
        self._numba = NumbaCuda() if "numba-cuda" in request.peers else None

    def copy_bandwidth(self) -> float:
        return 2 * COPY_BYTES / self._stopwatch.seconds({"copy": self._stopwatch.copy})["copy"]

    def run(self, name: str, workload: Workload, case: Case) -> tuple[Data, Outputs]:
        cuda = self._kjit.cuda
        arguments = [cuda.to_device(value) if np.ndim(value) else value for value in case.args]
        cubin = twins.compile_twin(twins.source_of(workload.twins, name), self._arch)
        kernel = self._kjit.kernel(workload.file, name)
        launches: dict[str, Call] = {
            "kjit": partial(kernel[case.grid, case.block], *arguments),
            "twin": twins.prepare(cubin, name, case, arguments),
        }
        for launch in launches.values():
            launch()
        cuda.synchronize()
        entry: Data = {"bytes": case.bytes_moved} if workload.memory_bound else {}
        if self._numba:
            try:
                launches["numba-cuda"] = self._numba.prepare(name, workload, case, arguments)
            except Exception as error:
                print(f"numba-cuda, {name}: {one_line(error)}", file=sys.stderr)
                entry["note"] = "does not compile"
        entry |= self._stopwatch.seconds(launches)
        # Only now, so that what is checked is the variant that was timed.
        return entry, {who: outputs_of(launch, case, arguments) for who, launch in launches.items()}


def measure(group: Mapping[str, Workload], request: Request) -> Data:
    race, names = Race(request), request.chosen(group)
    data: Data = {"copy": race.copy_bandwidth(), "times": {}, "faults": {}}
    # Inputs are made and outputs compared on several cores, but never while a kernel is timed.
    share = min(len(os.sched_getaffinity(0)), 8)
    with ThreadPoolExecutor(share) as pool:
        for start in range(0, len(names), share):
            some = names[start : start + share]
            cases = dict(zip(some, pool.map(lambda n: group[n].make(True), some), strict=True))
            outputs = {}
            for name, case in cases.items():
                try:
                    data["times"][name], outputs[name] = race.run(name, group[name], case)
                except Exception as error:
                    data["faults"][name] = one_line(error)
            found = pool.map(disagreements, outputs.values(), [cases[n].tolerance for n in outputs])
            for name, wrong in zip(outputs, found, strict=True):
                if "numba-cuda" in wrong:
                    del data["times"][name]["numba-cuda"]
                    data["times"][name]["note"] = "wrong output"
                if "kjit" in wrong:
                    del data["times"][name]
                    data["faults"][name] = wrong["kjit"]
    return data


def _measure_workloads(request: Request) -> Data:
    return measure(WORKLOADS, request)


def _measure_assorted(request: Request) -> Data:
    return measure(ASSORTED, request)


def table(data: Data) -> str:
    times = data["times"]
    over_twin, over_numba = ratios(times, "kjit", "twin"), ratios(times, "kjit", "numba-cuda")
    lines = [
        [
            name,
            number(entry["kjit"], 1e3),
            number(entry["twin"], 1e3),
            entry.get("note") or number(entry.get("numba-cuda"), 1e3),
            number(over_twin[name]),
            number(over_numba.get(name)),
            number(speed := entry["bytes"] / entry["kjit"] if "bytes" in entry else None, 1e-9),
            f"{speed / data['copy']:.0%}" if speed else "",
        ]
        for name, entry in times.items()
    ]
    lines.append(["**geometric mean**", "", "", "", mean_cell(over_twin), mean_cell(over_numba)])
    lines[-1] += ["", ""]
    header = ["kernel", "kjit, ms", "twin, ms", "numba-cuda, ms", "kjit / twin"]
    header += ["kjit / numba-cuda", "kjit, GB/s", "of a copy's"]
    return (
        f"{markdown(header, lines)}\n\nA copy on the device moves "
        f"{number(data['copy'], 1e-9)} GB/s, counting bytes read and written."
    )


def _worst(peer: str, counts: Callable[[str], bool]) -> Callable[[Data], Figure | None]:
    def figure(data: Data) -> Figure | None:
        every = ratios(data["times"], "kjit", peer)
        return largest_of({name: ratio for name, ratio in every.items() if counts(name)})

    return figure


_row = partial(Row, table=table, needs_gpu=True, peers=["NVRTC", "numba-cuda"], needs=["NVRTC"])
_target = partial(Target, unit=Unit.TIMES_AS_LONG)

KERNELS = _row(
    "kernels",
    _measure_workloads,
    workloads=WORKLOADS,
    targets=[
        _target(
            "kernel time, geometric mean",
            "the twins",
            0.85,
            figure=lambda data: mean_of(ratios(data["times"], "kjit", "twin")),
        ),
        _target(
            f"the worst kernel but `{UNEVEN}`",
            "its twin",
            1.15,
            figure=_worst("twin", UNEVEN.__ne__),
        ),
        _target(f"`{UNEVEN}`", "its twin", 1.5, figure=_worst("twin", UNEVEN.__eq__)),
        _target(
            "the worst kernel",
            "numba-cuda",
            1.03,
            figure=lambda data: largest_of(ratios(data["times"], "kjit", "numba-cuda")),
            needs=["numba-cuda"],
        ),
    ],
)
ASSORTED_KERNELS = _row("assorted", _measure_assorted, workloads=ASSORTED)
