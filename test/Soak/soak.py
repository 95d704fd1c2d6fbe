"""Compiles, loads, launches and releases new kernels, and fails unless memory stays flat.

The rounds go through the Python package and the C API in turn. KJIT_DEVICE chooses the device.
"""

import argparse
import contextlib
import ctypes
import gc
import os
import sys
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

from kjit import cuda, errors
from kjit._frontend import sources

THREADS = 32
SIGNATURE = "void(int64[::1])"
HEADER = "import math\nimport numpy as np\nfrom kjit import cuda\n"
#: Each leaves NUMBER in `out[0]`.
KERNELS = [
    """
def kernel(out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = NUMBER + int(math.sin(out[i]) / 2)
""",
    """
def kernel(out):
    i = cuda.threadIdx.x
    tile = cuda.shared.array(32, np.int64)
    tile[i] = NUMBER
    cuda.syncthreads()
    cuda.atomic.add(out, i, tile[31 - i])
""",
    """
def kernel(out):
    i = cuda.grid(1)
    values = np.full(out.size + i, NUMBER)
    out[i] = (values[1:] - values[:-1]).sum() + values[-1]
""",
    """
def kernel(out):
    if cuda.grid(1) == 0:
        out[0] = NUMBER
        raise ValueError("as planned")
""",
]
QUICK = "\ndef kernel(out):\n    out[cuda.grid(1)] = NUMBER\n"
FAULTY = "\ndef kernel(out):\n    out[0] = unknown_NUMBER\n"
#: The length is odd, so that both APIs meet each.
CYCLE = [*KERNELS, FAULTY, *[QUICK] * 10]
#: More than kjit's caches of parsed sources hold.
WARM_UP_ROUNDS = 140
#: How much each measure may grow in all, whatever the number of rounds.
ALLOWED = {
    "heap bytes": 192 << 10,
    "Python objects": 1000,
    "resident bytes": 16 << 20,
    "mappings": 32,
    "files": 0,
    "threads": 0,
    "device bytes": 4 << 20,
}


def mappings() -> list[str]:
    return Path("/proc/self/maps").read_text().splitlines()


class Argument(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("rank", c_int),
        ("data", c_void_p),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", c_void_p),
    )


class CApi:
    """The libkjit that the package has loaded."""

    def __init__(self) -> None:
        path = next(line for line in mappings() if "/libkjit.so" in line).split(maxsplit=5)[5]
        self.library = ctypes.CDLL(path)
        self.library.kjit_error_text.restype = c_char_p
        self.device = self.make("device_open", None)

    def call(self, name: str, *arguments: object) -> None:
        function = getattr(self.library, f"kjit_{name}")
        function.restype = c_void_p
        if error := function(*arguments):
            text = self.library.kjit_error_text(c_void_p(error)).decode()
            self.library.kjit_error_free(c_void_p(error))
            raise RuntimeError(text)

    def make(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle

    def run(self, text: str, out: cuda.devicearray.DeviceNDArray) -> None:
        source = text.replace("\ndef ", "\n@cuda.jit\ndef ").encode()
        size = c_size_t(len(source))
        with contextlib.ExitStack() as stack:
            kernel = self.make(
                "compile_text", b"soak.py", source, size, None, SIGNATURE.encode(), None
            )
            stack.callback(self.library.kjit_kernel_free, kernel)
            function = self.make("load", self.device, kernel)
            stack.callback(self.library.kjit_function_free, function)
            config = (c_int64 * 8)(1, 1, 1, THREADS, 1, 1, 0, 0)
            address = out.__cuda_array_interface__["data"][0]
            array = Argument(0, 1, address, (c_int64 * 1)(THREADS))
            self.call("launch", function, config, byref(array), c_size_t(1))
            self.call("wait", self.device, None)


def run_in_python(text: str, out: cuda.devicearray.DeviceNDArray) -> None:
    cuda.jit_source(text)[1, THREADS](out)
    cuda.synchronize()


def check(run: Callable[[str, cuda.devicearray.DeviceNDArray], None], number: int) -> None:
    text = CYCLE[number % len(CYCLE)]
    out = cuda.to_device(np.zeros(THREADS, np.int64))
    failure = ""
    try:
        run(HEADER + text.replace("NUMBER", str(number)), out)
    except (errors.TypingError, RuntimeError, ValueError) as error:
        failure = str(error)
    wanted = "unknown_" if text is FAULTY else "as planned" if "raise" in text else ""
    if wanted not in failure or (failure and not wanted):
        sys.exit(f"round {number} should have failed with {wanted!r}, not with {failure!r}")
    if text is not FAULTY and out[0] != number:
        sys.exit(f"round {number} gave {out[0]}")


class MallocInfo(ctypes.Structure):
    """glibc's `mallinfo2`."""

    _fields_ = tuple(
        (name, c_size_t)
        for name in ("arena", "a", "b", "c", "mapped", "d", "e", "in_use", "free", "top")
    )


def measure() -> dict[str, int]:
    gc.collect()
    # It takes thousands of rounds to fill with the names that were looked up.
    sys._clear_type_cache()
    context = cuda.current_context()
    context.deallocations.clear()
    library = ctypes.CDLL(None)
    library.mallinfo2.restype = MallocInfo
    heap = library.mallinfo2()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    measures = {
        "heap bytes": heap.in_use + heap.mapped,
        "Python objects": sys.getallocatedblocks(),
        "resident bytes": pages * os.sysconf("SC_PAGE_SIZE"),
        "mappings": len(mappings()),
        "files": len(list(Path("/proc/self/fd").iterdir())),
        "threads": len(list(Path("/proc/self/task").iterdir())),
    }
    if not cuda.driver.driver.is_cpu:
        free, total = context.get_memory_info()
        measures["device bytes"] = total - free
    return measures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rounds", type=int, nargs="?", default=10_000)
    parser.add_argument(
        "--distinct",
        type=int,
        default=sys.maxsize,
        help="repeat the kernels after so many, so that the driver's cache has them",
    )
    options = parser.parse_args()
    rounds = options.rounds
    # A hit would skip the compiler.
    os.environ["KJIT_CACHE"] = "0"
    # So that this bounded record, too, is full after the warm-up.
    sources.MAX_RECORDS = WARM_UP_ROUNDS // 4
    cuda.current_context()
    api = CApi()

    def play(first: int, count: int) -> dict[str, int]:
        for number in range(first, first + count):
            check(api.run if number % 2 else run_in_python, number % options.distinct)
        return measure()

    start = now = play(0, WARM_UP_ROUNDS)
    print(f"{'rounds':>8}", *(f"{name:>15}" for name in start))
    print(f"{0:8}", *(f"{value:15,}" for value in start.values()))
    step = max(rounds // 10, 100)
    for done in range(0, rounds, step):
        count = min(step, rounds - done)
        now = play(WARM_UP_ROUNDS + done, count)
        print(f"{done + count:8}", *(f"{value:15,}" for value in now.values()), flush=True)
    if grown := [name for name in start if now[name] - start[name] > ALLOWED[name]]:
        sys.exit(f"grown: {', '.join(grown)}")
    print("flat")


if __name__ == "__main__":
    main()
