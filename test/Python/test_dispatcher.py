"""What a dispatcher does beside compiling and launching."""

import pickle
import warnings

import numpy as np
import pytest

from kjit import cuda, errors


def store(out, value):
    out[0] = value


@pytest.mark.parametrize("place", [np.asarray, cuda.to_device])
def test_integers_of_the_other_sign_keep_their_bits_and_warn(place):
    kernel = cuda.jit(["void(float64[:], float64)", "void(int32[:], int32)"])(store)
    out = place(np.zeros(1, np.uint32))
    with pytest.warns(errors.NumbaWarning, match="has another sign") as caught:
        kernel.forall(1)(out, 0xFFFFFFFE)
    assert out[0] == 0xFFFFFFFE
    assert [str(each.message)[:10] for each in caught] == ["argument 1", "argument 2"]


@pytest.mark.parametrize("place", [np.asarray, cuda.to_device])
def test_an_array_of_the_other_sign_is_refused_if_a_value_read_would_change(place):
    kernel = cuda.jit_source("def first(out, a): out[0] = a[0]")
    kernel.compile("void(int32[:], int32[:])")
    kernel.disable_compile()
    out = place(np.uint32([2**31]))
    with pytest.warns(errors.NumbaWarning, match="has another sign"):
        kernel[1, 1](out, place(np.uint32([7])))
    assert out[0] == 7
    with pytest.raises(TypeError, match=r"cannot hold all its values.*view\('int32'\)"):
        kernel[1, 1](np.zeros(1, np.int32), place(np.uint32([3_000_000_000])))


@pytest.mark.parametrize(
    ("dtype", "value"), [(np.uint32, 2**32), (np.int32, 2.5), (np.uint64, 1), (np.float32, 1)]
)
def test_no_other_mismatch_is_accepted(dtype, value):
    kernel = cuda.jit("void(int32[:], int32)")(store)
    with warnings.catch_warnings(action="error"), pytest.raises(TypeError, match="No matching"):
        kernel[1, 1](np.zeros(1, dtype), value)


def test_performance_warnings_must_be_asked_for(monkeypatch):
    kernel, out = cuda.jit(store), np.zeros(1)
    with warnings.catch_warnings(action="error"):
        kernel[1, 1](out, 1)
        monkeypatch.setattr(cuda.config, "CUDA_LOW_OCCUPANCY_WARNINGS", 1)
        monkeypatch.setattr(cuda.config, "CUDA_WARN_ON_IMPLICIT_COPY", 1)
        kernel[(16, 8), 1](cuda.to_device(out), 1)
    with pytest.warns(errors.NumbaPerformanceWarning) as caught:
        kernel[3, 1](out, 1)
    assert [str(each.message)[:11] for each in caught] == ["Grid size 3", "Host array "]
    assert {each.filename for each in caught} == {__file__}


def test_a_configured_launch_pickles():
    launch = pickle.loads(pickle.dumps(cuda.jit(store)[2, (1, 3), cuda.stream(), 16]))
    assert (launch.griddim, launch.blockdim, launch.sharedmem) == ((2, 1, 1), (1, 3, 1), 16)
    out = np.zeros(1)
    launch(out, 4)
    assert out[0] == 4
