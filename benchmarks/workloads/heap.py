"""Allocates and frees as fast as it can. Its twin in heap.cu uses the driver's malloc."""

import numpy as np
from numba import cuda


@cuda.jit
def allocate_and_free(words, out):
    """Each block is freed once the next is there. The atomic keeps them off the stack."""
    t = cuda.grid(1)
    if t >= out.size:
        return
    held = np.empty(words[0, t], np.int32)
    held[-1] = t
    for step in range(1, words.shape[0]):
        block = np.empty(words[step, t], np.int32)
        block[-1] = cuda.atomic.add(held, held.size - 1, 1) + step
        held = block
    out[t] = held[-1]
