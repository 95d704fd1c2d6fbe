"""Describes the machine that a run is made on."""

import os
import platform
import re
from contextlib import suppress
from pathlib import Path

from common.processes import BenchError, kjit_bench, output_of


def describe_gpu() -> str:
    """Raises BenchError if there is none."""
    facts = kjit_bench("describe")
    driver = f"for CUDA {facts['cuda']}"
    with suppress(BenchError):
        query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader", "--id=0"]
        driver = f"{output_of(*query).strip()} {driver}"
    return f"{facts['card']}, driver {driver}, {facts['arch']}, PTX {facts['ptx']}"


def describe_host() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cores = len(os.sched_getaffinity(0))
    return (
        f"{cores} cores of {model[1] if model else platform.machine()}, "
        f"Python {platform.python_version()}"
    )
