"""kjit works in a process that holds the LLVMs of Numba and Triton, whichever came first."""

import sys
from importlib.util import find_spec

import pytest

from processes import run

OTHERS = {
    "numba": "import numba; assert numba.njit(lambda x: x + 1)(1) == 2",
    "triton": """
import triton
from triton._C.libtriton import ir, llvm
llvm.init_targets()
ir.load_dialects(ir.context())
""",
}
OURS = """
import math, numpy as np
from kjit import cuda

@cuda.jit
def sine(x):
    x[0] = math.sin(x[0])

x = np.ones(1)
sine[1, 1](x)
assert math.isclose(x[0], math.sin(1))
assert ".entry" in cuda.compile_ptx(sine.py_func, "void(float64[:])", cc=(8, 0))[0]
"""


@pytest.mark.parametrize("first", ["kjit", "other"])
@pytest.mark.parametrize("other", OTHERS)
@pytest.mark.slow
def test_both_compile(other, first):
    if not find_spec(other):
        pytest.skip(f"needs {other}")
    parts = [OURS, OTHERS[other]] if first == "kjit" else [OTHERS[other], OURS]
    run(sys.executable, "-c", "\n".join(parts * 2))
