"""A slice of an array that has no owner costs no reference count."""

import re

SOURCE = """
    from numba import cuda
    import numpy as np

    @cuda.jit
    def f(x):
        return x[:5]

    @cuda.jit('void()')
    def g():
        x = cuda.shared.array(10, dtype=np.int32)
        f(x)
"""


def test_it_runs(kjit, opt):
    result = kjit.run(SOURCE, kernel="g", grid=2, block=32, opt=opt)
    assert (result.allocations, result.stderr) == (0, "")


def test_its_ptx_has_no_atomic_and_no_runtime(kjit, opt):
    ptx = kjit.compile(SOURCE, opt=opt)
    assert ptx.count(".entry") == 1
    assert not re.search(r"\b(atom|red)\.", ptx)
    assert "NRT" not in ptx
    assert kjit.assemble(ptx).startswith(b"\x7fELF")
