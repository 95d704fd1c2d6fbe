"""What records need that is too long to write out in place."""

from numba import cuda


@cuda.jit(device=True)
def copy_words(target, source):
    for index in range(len(target)):
        target[index] = source[index]
