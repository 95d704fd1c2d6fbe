"""Importing, decorating and compiling for a named architecture leave the driver alone."""

import pytest

from processes import BUILD, redirected, write

STAND_IN = BUILD / "test/Helpers/stand-in"

PROGRAM = """
    import ctypes, math, os, resource, sys

    def initialised():
        return ctypes.CDLL("libcuda.so.1").cuDeviceGetCount(ctypes.byref(ctypes.c_int())) == 0

    from numba import cuda, float32

    @cuda.jit(device=True)
    def wave(x):
        return math.sin(x)

    @cuda.jit
    def kernel(x):
        x[cuda.grid(1)] = wave(x[0])

    @cuda.jit("void(float32[:])")
    def declared(x):
        x[0] = wave(x[0])

    ptx, _ = cuda.compile_ptx(kernel.py_func, (float32[::1],), cc=(8, 0))
    assert ".target sm_80" in ptx
    assert not initialised()

    # No child has ended, and none is running.
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt == 0
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        print("no process")

    cuda.is_available()
    assert initialised()
"""


@pytest.mark.skipif(not STAND_IN.exists(), reason="needs a build folder")
@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_no_cuinit_and_no_process(tmp_path, device):
    script = write(tmp_path / "program.py", PROGRAM)
    done = redirected(script, env={"LD_LIBRARY_PATH": STAND_IN, "KJIT_DEVICE": device})
    assert done.stdout == "no process\n"
