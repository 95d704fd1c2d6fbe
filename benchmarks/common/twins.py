"""Compiles the CUDA C++ twins and experts with NVRTC and launches them, through cuda-bindings."""

import importlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common.processes import BenchError
from workloads.cases import Case


def call(library: str, function: str, *arguments: Any) -> Any:
    """Calls a function of "driver" or "nvrtc", and gives its results after the status."""
    entry = getattr(importlib.import_module(f"cuda.bindings.{library}"), function)
    status, *results = entry(*arguments)
    if int(status):
        raise BenchError(f"{function} gave {status!r}")
    return results[0] if len(results) == 1 else results


def nvrtc_version() -> str:
    return "{}.{}".format(*call("nvrtc", "nvrtcVersion"))


def source_of(file: Path, name: str) -> str:
    """The file without its other kernels."""
    return re.sub(rf"(?ms)^KERNEL (?!{name}\().*?^}}\n", "", file.read_text())


def compile_twin(source: str, arch: str) -> bytes:
    """PTX for an `arch` such as compute_90, and a cubin for one such as sm_90."""
    kind = "PTX" if arch.startswith("compute") else "CUBIN"
    program = call("nvrtc", "nvrtcCreateProgram", source.encode(), b"twin.cu", 0, [], [])
    options = [f"-arch={arch}".encode(), b"-default-device"]
    if call("nvrtc", "nvrtcVersion") >= [12, 9]:
        options.append(b"--no-cache")
    call("nvrtc", "nvrtcCompileProgram", program, len(options), options)
    code = bytes(call("nvrtc", f"nvrtcGet{kind}Size", program))
    call("nvrtc", f"nvrtcGet{kind}", program, code)
    call("nvrtc", "nvrtcDestroyProgram", program)
    return code


def prepare(cubin: bytes, name: str, case: Case, arguments: Sequence[Any]) -> Callable[[], Any]:
    """The launch of a twin, which takes each array as a bare pointer, and then the sizes."""
    module = call("driver", "cuModuleLoadData", cubin)
    function = call("driver", "cuModuleGetFunction", module, name.encode())
    values = [
        np.array(value.__cuda_array_interface__["data"][0] if np.ndim(host) else value)
        for host, value in zip(case.args, arguments, strict=True)
    ] + [np.array(size, np.int32) for size in case.sizes]
    addresses = np.array([value.ctypes.data for value in values])
    grid, block = case.expert_launch or (case.grid, case.block)
    shape = [*(*grid, 1, 1)[:3], *(*block, 1, 1)[:3]]
    launch_kernel = importlib.import_module("cuda.bindings.driver").cuLaunchKernel
    parameters = addresses.ctypes.data

    def launch(_kept_alive: object = (values, addresses)) -> None:
        (status,) = launch_kernel(function, *shape, 0, 0, parameters, 0)
        if int(status):
            raise BenchError(f"cuLaunchKernel gave {status!r}")

    return launch
