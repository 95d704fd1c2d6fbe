"""Source to PTX in a warm process, in CPU time."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from common import twins
from common.peers import Loader, variables_of
from common.processes import BenchError, Process, one_line
from common.row import (
    Data,
    Request,
    Row,
    Target,
    Unit,
    markdown,
    mean_cell,
    mean_of,
    number,
    ratios,
)
from common.timing import Call, seconds_of
from workloads.cases import WORKLOADS

CAPABILITY = (9, 0)
ROUNDS = 5
SPEEDUPS = {"numba-cuda": 10, "numba-cuda-mlir": 5, "NVRTC": 2}


def _set_up(compiler: str) -> Any:
    """Lets a compiler work without a GPU, and stop at PTX. Gives its `typeof`."""
    if compiler == "kjit":
        typeof = variables_of("kjit.types")["typeof"]
    elif compiler == "numba-cuda":
        # Its device functions ask the GPU for their target, whatever `cc` says.
        device = SimpleNamespace(compute_capability=CAPABILITY)
        variables_of("numba.cuda.dispatcher")["get_current_device"] = lambda: device
        typeof = variables_of("numba.cuda.typing.typeof")["typeof"]
    else:
        os.environ["NUMBA_CUDA_MLIR_ICE_FULL_TB"] = "1"  # In place of a log file.
        variables_of("numba_cuda_mlir.tools")["_cached_cc"] = CAPABILITY
        # Its compile_ptx goes on to make a cubin, which the others are not timed for.
        variables_of("numba_cuda_mlir.linker")["Linker"].complete = lambda _: SimpleNamespace(
            code=b""
        )
        typeof = variables_of("numba_cuda_mlir.numba_cuda.typing.typeof")["typeof"]
    return typeof


class PythonCompiler:
    def __init__(self, compiler: str) -> None:
        self.loader = Loader(compiler)
        self._typeof = _set_up(compiler)

    def prepare(self, kernel: Any, arguments: Sequence[Any]) -> Call:
        types = tuple(map(self._typeof, arguments))
        return partial(self.loader.cuda.compile_ptx, kernel.py_func, types, cc=CAPABILITY)

    def prepare_workload(self, name: str) -> Call:
        workload = WORKLOADS[name]
        return self.prepare(self.loader.kernel(workload.file, name), workload.make(False).args)


def _prepare_twin(name: str) -> Call:
    source = twins.source_of(WORKLOADS[name].twins, name)
    return partial(twins.compile_twin, source, "compute_{}{}".format(*CAPABILITY))


@cache
def _preparer(compiler: str) -> Callable[[str], Call]:
    return _prepare_twin if compiler == "NVRTC" else PythonCompiler(compiler).prepare_workload


def _warm_up(compiler: str, names: Sequence[str]) -> list[str]:
    """Gives the kernels that it compiles."""
    prepare, compiled = _preparer(compiler), []
    for name in names:
        try:
            if ".entry" not in str(prepare(name)()):
                raise BenchError("the result is not a kernel's PTX")
            compiled.append(name)
        except Exception as error:
            if compiler == "kjit":
                raise
            print(f"{compiler}, {name}: {one_line(error)}", file=sys.stderr)
    return compiled


def _seconds(compiler: str, names: Sequence[str]) -> dict[str, float]:
    return {name: seconds_of(_preparer(compiler)(name), time.process_time) for name in names}


def measure(request: Request) -> Data:
    times: dict[str, Data] = {name: {} for name in request.chosen(WORKLOADS)}
    with ExitStack() as stack:
        processes = {who: stack.enter_context(Process()) for who in ["kjit", *request.peers]}
        names = {who: process.call(_warm_up, who, [*times]) for who, process in processes.items()}
        # They take turns, so that a busy spell treats all alike.
        for _ in range(ROUNDS):
            for who, process in processes.items():
                for name, seconds in process.call(_seconds, who, names[who]).items():
                    times[name][who] = min(seconds, times[name].get(who, seconds))
    return {"times": times}


def table(data: Data) -> str:
    times = data["times"]
    peers = [peer for peer in SPEEDUPS if ratios(times, peer, "kjit")]
    lines = [
        [name, *(number(entry.get(who), 1e3) or "does not compile" for who in ["kjit", *peers])]
        for name, entry in times.items()
    ]
    ours = {name: entry["kjit"] * 1e3 for name, entry in times.items()}
    means = [mean_cell(ours)] + [
        mean_cell({name: times[name][peer] * 1e3 for name in ratios(times, peer, "kjit")})
        for peer in peers
    ]
    header = ["kernel", *(f"{who}, ms" for who in ["kjit", *peers])]
    return markdown(header, [*lines, ["**geometric mean**", *means]])


def _target(peer: str, speedup: float) -> Target:
    return Target(
        "source to PTX, geometric mean",
        peer,
        speedup,
        Unit.TIMES_FASTER,
        lambda data: mean_of(ratios(data["times"], peer, "kjit")),
        needs=[peer],
    )


COMPILE = Row(
    "compile",
    measure,
    table,
    [_target(peer, speedup) for peer, speedup in SPEEDUPS.items()],
    peers=list(SPEEDUPS),
    workloads=WORKLOADS,
)
