"""Checked mode, from Python."""

import os

import numpy as np
import pytest

from kjit import cuda

TABLE = np.array([1, 2, 3])


def look_up(out, index):
    out[0] = cuda.const.array_like(TABLE)[index]


def test_an_index_error_names_its_line_and_leaves_the_device_usable():
    kernel, out = cuda.jit(boundscheck=True)(look_up), np.zeros(1)
    with pytest.raises(IndexError, match=r"index -4 .* axis 0 .* shape \(3,\)") as raised:
        kernel[1, 1](out, -4)
    assert "thread (0, 0, 0)" in str(raised.value)
    assert raised.traceback[-1].lineno + 1 == look_up.__code__.co_firstlineno + 1
    kernel[1, 1](out, -3)
    assert out[0] == 1


def test_the_environment_checks_every_kernel(monkeypatch):
    monkeypatch.setenv("KJIT_CHECKED", "1")
    with pytest.raises(IndexError):
        cuda.jit(look_up)[1, 1](np.zeros(1), 3)


@pytest.mark.skipif(os.environ["KJIT_DEVICE"] != "cpu", reason="only the CPU device finds it")
def test_a_race_hides_the_error_that_it_causes():
    @cuda.jit(boundscheck=True)
    def crowd(out):
        slot = cuda.shared.array(1, np.int64)
        slot[0] = cuda.threadIdx.x
        cuda.syncthreads()
        out[slot[0]] = 1

    out = cuda.to_device(np.zeros(1))
    with pytest.raises(RuntimeError, match="shared-race"):
        crowd[1, 2](out)
    cuda.synchronize()
    crowd[1, 1](out)
    assert out[0] == 1
    with pytest.raises(IndexError):
        crowd[1, 1](np.zeros(0))


def test_padding_need_not_be_initialised():
    padded = np.dtype([("tag", "i1"), ("value", "f8")], align=True)

    @cuda.jit(boundscheck=True)
    def stage(out):
        slots = cuda.shared.array(1, padded)
        slots[0].tag, slots[0].value = 3, 0.5
        out[0] = slots[0]

    out = np.zeros(1, padded)
    stage[1, 1](out)
    assert out.tolist() == [(3, 0.5)]
