"""What a range does besides giving its items."""

from numba import cuda, uint64


@cuda.jit(device=True)
def contains(start, stop, step, value):
    whole = type(start)(value)
    if whole != value:
        return False
    # Distances are unsigned, so that none overflows.
    if step > 0:
        return start <= whole < stop and (uint64(whole) - uint64(start)) % uint64(step) == 0
    stride = uint64(0) - uint64(step)
    return stop < whole <= start and (uint64(start) - uint64(whole)) % stride == 0
