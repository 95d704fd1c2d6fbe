"""What the tests beside other libraries share."""

import numpy as np
import pytest

from kjit import cuda


@cuda.jit
def double(values):
    i = cuda.grid(1)
    if i < values.size:
        values[i] *= 2


@cuda.jit
def copy(out, values):
    i = cuda.grid(1)
    if i < values.size:
        out[i] = values[i]


@cuda.jit
def slowly_add(values, steps):
    for _ in range(steps):
        cuda.atomic.add(values, 0, 1)
        cuda.threadfence()


@cuda.vectorize(["float32(float32)", "complex64(complex64)"])
def same(value):
    return value


total = cuda.reduce(lambda a, b: a + b)


def on_gpu(name):
    if cuda.driver.driver.is_cpu:
        pytest.skip("needs a GPU")
    return pytest.importorskip(name)


def _through(use):
    def read(values):
        out = cuda.device_array(len(values), np.float32)
        use(out, values)
        return out.copy_to_host()

    return read


def _captured(out, values):
    @cuda.jit
    def kernel(out):
        out[cuda.grid(1)] = values[cuda.grid(1)]

    kernel[1, len(out)](out)


#: Each way in for an array of float32, as a function that gives its elements.
READS = {
    "launch": _through(copy[1, 32]),
    "ufunc": lambda values: same(values).copy_to_host(),
    "copy": _through(lambda out, values: out.copy_to_device(values)),
    "assignment": _through(lambda out, values: out.setitem(..., values)),
    "as_cuda_array": lambda values: cuda.as_cuda_array(values).copy_to_host(),
    "from_dlpack": lambda values: cuda.from_dlpack(values).copy_to_host(),
    "captured": _through(_captured),
}


def _write_captured(values):
    @cuda.jit
    def kernel():
        values[0] = 5

    kernel[1, 1]()


WRITES = {
    "launch": double[1, 32],
    "tuple": lambda values: cuda.jit(lambda pair: pair[0].fill(5))[1, 1]((values, 1)),
    "InOut": lambda values: double[1, 32](cuda.InOut(values)),
    "ufunc": lambda values: same(np.full(len(values), 5, np.float32), out=values),
    "reduce": lambda values: total(np.ones(5, np.float32), res=values),
    "view": lambda values: double[1, 32](cuda.as_cuda_array(values)[::-1]),
    "unordered": lambda values: double[1, 32](cuda.as_cuda_array(values, sync=False)),
    "assignment": lambda values: cuda.from_dlpack(values).setitem(0, 5),
    "captured": _write_captured,
}
