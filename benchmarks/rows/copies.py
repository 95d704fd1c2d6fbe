"""Large copies between NumPy and the device."""

import os
from functools import partial
from typing import Any

import numpy as np

from common.peers import Loader
from common.processes import BenchError
from common.row import Data, Request, Row, Target, Unit, markdown, number, ratios
from common.timing import Call, alternating_medians, seconds_of
from workloads.cases import Array

BYTES = 256 << 20
ROUNDS = 7
COMPILERS = ["kjit", "numba-cuda"]
TO_DEVICE, TO_NEW, TO_EXISTING = "to the device", "to a new array", "to an array that exists"


def checked_copies(cuda: Any, source: Array) -> dict[str, Call]:
    """Each has run once, and gave the source's elements."""
    device, existing, pinned = (
        cuda.to_device(source),
        np.zeros_like(source),
        cuda.pinned_array_like(source),
    )
    fetches = {
        TO_NEW: device.copy_to_host,
        TO_EXISTING: partial(device.copy_to_host, existing),
        "to pinned memory": partial(device.copy_to_host, pinned),
    }
    for label, fetch in fetches.items():
        if not np.array_equal(fetch(), source):
            raise BenchError(f"{cuda.__name__}: the copy {TO_DEVICE} and {label} is wrong")
    return {TO_DEVICE: partial(cuda.to_device, source), **fetches}


def _finish(cuda: Any, copy: Call) -> None:
    copy()
    cuda.synchronize()


def measure(request: Request) -> Data:
    os.environ["KJIT_DEVICE"] = "cuda"
    source = np.arange(BYTES // 4, dtype=np.int32)
    samplers: dict[str, Data] = {}
    for compiler in ["kjit", *request.peers]:
        cuda = Loader(compiler).cuda
        for label, copy in checked_copies(cuda, source).items():
            sampler = partial(seconds_of, partial(_finish, cuda, copy))
            samplers.setdefault(label, {})[compiler] = sampler
    return {"times": {label: alternating_medians(each, ROUNDS) for label, each in samplers.items()}}


def _speedups(data: Data) -> dict[str, float]:
    return ratios(data["times"], "numba-cuda", "kjit")


def table(data: Data) -> str:
    lines = [
        [
            label,
            *(number(BYTES / entry[who], 1e-9) if who in entry else "" for who in COMPILERS),
            number(_speedups(data).get(label)),
        ]
        for label, entry in data["times"].items()
    ]
    return markdown(["copy", *(f"{who}, GB/s" for who in COMPILERS), "times faster"], lines)


def _target(label: str) -> Target:
    return Target(
        f"{BYTES >> 20} MiB {label}",
        "numba-cuda",
        2.5,
        Unit.TIMES_FASTER,
        lambda data: (_speedups(data)[label], ""),
        needs=["numba-cuda"],
    )


COPIES = Row(
    "copies",
    measure,
    table,
    [_target(TO_DEVICE), _target(TO_NEW)],
    needs_gpu=True,
    peers=["numba-cuda"],
)
