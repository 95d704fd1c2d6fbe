"""A whole program, which prints the seconds of its steps: python first_kernel.py kjit|numba."""

import ctypes
import importlib
import sys
import time

# The context is made before the clock starts.
driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert driver.cuInit(0) == 0
assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert driver.cuCtxSetCurrent(context) == 0

start = time.perf_counter()
np = importlib.import_module("numpy")
vars(np).setdefault("row_stack", np.vstack)  # As in common/peers.py.
has_numpy = time.perf_counter()
cuda = importlib.import_module(f"{sys.argv[1]}.cuda")
has_package = time.perf_counter()


@cuda.jit
def saxpy(a, x, y, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a * x[i] + y[i]


x, y, out = (cuda.to_device(np.ones(4096, np.float32)) for _ in range(3))
saxpy[128, 32](np.float32(2), x, y, out)
result = out.copy_to_host()
end = time.perf_counter()

assert (result == 3).all()
print(has_numpy - start, has_package - has_numpy, end - has_package)
