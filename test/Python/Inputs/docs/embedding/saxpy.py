from numba import cuda

OFFSET = 0


@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i] + OFFSET
