from numba import cuda


def test_it_is_redirected():
    assert cuda.jit.__module__.startswith("kjit.")
