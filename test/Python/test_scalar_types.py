"""float16, bfloat16 and times on their way from Python to a kernel."""

import cmath
import operator
import warnings

import ml_dtypes
import numpy as np
import pytest

from kjit import cuda, errors, types
from kjit.cuda.bf16 import bfloat16, hfma

DTYPES = [np.dtype(each) for each in ("f2", ml_dtypes.bfloat16, "m8[ms]", "m8")]


@cuda.jit
def shift(a, step):
    a[cuda.grid(1)] += step


class Foreign:
    def __init__(self, array):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_arrays_and_scalars(dtype):
    host = np.arange(1, 4).astype(dtype)
    step = host[1]
    shift[1, 3](host, step)
    array = cuda.to_device(host)
    shift[1, 3](array, step)
    shift[1, 3](Foreign(array), step)
    result = cuda.as_cuda_array(Foreign(array)).copy_to_host()
    assert (result.dtype, result.astype(int).tolist()) == (dtype, [7, 8, 9])
    kind = types.from_dtype(dtype)
    assert (kind[::1], kind) in shift.signatures


def test_bfloat16_through_dlpack():
    array = cuda.from_dlpack(cuda.to_device(np.ones(2, ml_dtypes.bfloat16)))
    shift[1, 2](array, 0.5)
    assert (array.dtype, array.copy_to_host().tolist()) == (ml_dtypes.bfloat16, [1.5, 1.5])


def test_two_raw_bytes_are_no_bfloat16():
    with pytest.raises((TypeError, errors.TypingError)):
        shift[1, 1](np.zeros(1, "V2"), 1)


def test_declared_times():
    kernel = cuda.jit("void(NPDatetime('D')[:], NPTimedelta('W'))")(shift.py_func)
    days = np.array(["2024-02-26"], "M8[D]")
    kernel[1, 1](days, np.timedelta64(1, "W"))
    assert str(days[0]) == "2024-03-04"
    with pytest.raises(TypeError, match=r"the timedelta64\[D\] 7 days"):
        kernel[1, 1](days, np.timedelta64(7, "D"))


def test_captures():
    start, table = np.datetime64("2020-01-01"), np.array([1, 2], "m8[h]")
    third, weights = np.float16(1 / 3), np.array([0.1], ml_dtypes.bfloat16)
    add, root = operator.add, cmath.sqrt

    @cuda.jit
    def k(times, out):
        times[0] = add(start, table[1])
        out[0] = third
        out[1] = hfma(weights[0], bfloat16(2), ml_dtypes.bfloat16(0))
        out[2] = root(-4).imag

    times, out = np.zeros(1, "M8[m]"), np.zeros(3)
    k[1, 1](times, out)
    assert str(times[0]) == "2020-01-01T02:00"
    assert out.tolist() == [float(third), 2 * float(weights[0]), 2]


def test_a_warning_of_float64_on_request(monkeypatch):
    def double(a):
        a[0] *= 2

    with warnings.catch_warnings(action="error"):
        cuda.jit("void(float32[:])")(double)
    monkeypatch.setattr(cuda.config, "CUDA_WARN_ON_FLOAT64_PROMOTION", 1)
    with pytest.warns(errors.NumbaPerformanceWarning, match="takes float32 to float64") as caught:
        cuda.jit("void(float32[:])")(double)
    assert caught[0].lineno == double.__code__.co_firstlineno + 1
