"""Writes pickles to standard output. Run by a release, it makes the input of test_stored.py."""

import math
import pickle
import sys

import numpy as np

from kjit import cuda, extending, types

TABLE = np.array([100, 200])


@extending.register_jitable
def twice(x):
    return 2 * x


def make_kernel(k):
    add = cuda.jit(device=True)(lambda x, y=k: x + y + k)

    @cuda.jit("void(int64[::1])")
    def put(out):
        out[cuda.grid(1)] = add(twice(20)) + TABLE[cuda.grid(1)]

    return put


@cuda.jit(fastmath=True)
def root(out, x):
    out[0] = types.float32(math.sqrt(x))


@cuda.vectorize(["int64(int64, int64)"])
def declared(a, b):
    return a + b


@cuda.vectorize
def dynamic(a, b):
    return a * b


@cuda.guvectorize(["void(int64[:], int64[:])"], "(n)->()")
def drain(row, out):
    out[0] = 0
    for i in range(row.size):
        out[0] += row[i]
        row[i] = 0


dynamic(np.arange(2), np.arange(2))
stored = {
    "closure": make_kernel(3),
    "launch": root[1, 1],
    "declared": declared,
    "dynamic": dynamic,
    "generalized": drain,
    "reduction": cuda.reduce(lambda a, b: max(a, b)),
}
sys.stdout.buffer.write(pickle.dumps(stored))
