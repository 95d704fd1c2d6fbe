from numba import cuda

assert cuda.jit.__module__.startswith("kjit.")
