"""What a first kernel does not need is imported only when it is asked for."""

import sys

from kjit import cuda
from processes import run

PROGRAM = """
import sys
import numpy as np
before = set(sys.modules)
from kjit import cuda

@cuda.jit
def fill(out):
    out[cuda.grid(1)] = 1

fill[1, 1](cuda.to_device(np.zeros(1)))
print(*set(sys.modules) - before)
"""


def test_a_first_kernel_imports_little():
    imported = set(run(sys.executable, "-c", PROGRAM).stdout.split())
    assert "kjit.cuda.dispatcher" in imported
    costly = {"dataclasses", "pathlib", "subprocess", "tempfile", "threading", "traceback", "uuid"}
    assert not imported & (costly | {"kjit.cuda.random", "kjit.cuda.vectorizers"})


def test_every_public_name_is_there():
    for package in (cuda, cuda.cudadrv):
        assert set(package.__all__) <= set(dir(package))
        assert all(hasattr(package, name) for name in dir(package))
    assert cuda.reduce is cuda.kernels.reduction.Reduce
    assert not hasattr(cuda, "nothing")
