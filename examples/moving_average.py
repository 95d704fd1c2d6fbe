"""A kernel that slices: each thread hands a window of the input to a device function."""

from numba import cuda, float32


@cuda.jit(device=True)
def mean(values):
    total = float32(0)
    for value in values:
        total += value
    return total / float32(len(values))


@cuda.jit("void(float32[::1], int64, float32[::1])")
def moving_average(x, radius, out):
    i = cuda.grid(1)
    if i < out.size:
        # A slice is a view, and stops at the end of the array as NumPy's does.
        out[i] = mean(x[max(i - radius, 0) : i + radius + 1])
