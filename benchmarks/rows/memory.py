"""The peak resident memory of `kjit compile`."""

import os
import tempfile
from typing import Any

import numpy as np

from common.processes import BIN_DIR, BenchError
from common.row import Data, Request, Row, Target, Unit, largest_of, markdown, number
from workloads.cases import WORKLOADS


def _type_of(value: Any) -> str:
    array = np.asarray(value)
    return f"{array.dtype}[{':, ' * (array.ndim - 1)}::1]" if array.ndim else str(array.dtype)


def _peak_megabytes(name: str, folder: str) -> float:
    workload = WORKLOADS[name]
    signature = f"void({', '.join(map(_type_of, workload.make(False).args))})"
    command = [str(BIN_DIR / "kjit"), "compile", str(workload.file), "--kernel", name]
    command += ["--sig", signature, "--arch", "sm_90", "-o", f"{folder}/kernel.ptx"]
    # A child's peak is never below that of its parent, which has therefore not loaded kjit.
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    if status:
        raise BenchError(f"kjit compile failed on {name}")
    return usage.ru_maxrss * 1024 / 1e6


def measure(request: Request) -> Data:
    with tempfile.TemporaryDirectory(prefix="kjit-bench-") as folder:
        return {
            "peaks": {name: _peak_megabytes(name, folder) for name in request.chosen(WORKLOADS)}
        }


def table(data: Data) -> str:
    ordered = sorted(data["peaks"], key=data["peaks"].get)
    ends = {"least": ordered[0], "median": ordered[len(ordered) // 2], "most": ordered[-1]}
    lines = [[f"{rank}: {name}", number(data["peaks"][name])] for rank, name in ends.items()]
    return markdown(["kernel", "peak, MB"], lines)


MEMORY = Row(
    "memory",
    measure,
    table,
    [
        Target(
            "peak memory of `kjit compile`",
            "",
            100,
            Unit.MEGABYTES,
            lambda data: largest_of(data["peaks"]),
        )
    ],
    workloads=WORKLOADS,
)
