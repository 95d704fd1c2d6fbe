"""Python's collector sees every cycle that runs through a kernel."""

import gc
import weakref

import numpy as np
import pytest

from kjit import cuda

KERNEL = """
@cuda.jit(**options)
def kernel(out):
    out[0] = table[0]
"""

CYCLES = {
    "configured kernel": KERNEL + "launch = kernel[1, 1]",
    "forall": KERNEL + "launch = kernel.forall(1)",
    "specialised": KERNEL + "launch = kernel.specialize(np.zeros(1))[1, 1]",
    "stream": KERNEL
    + """
class Stream(type(cuda.default_stream())):
    def unused(self): pass
stream = cuda.stream()
stream.__class__ = Stream
launch = kernel[1, 1, stream]
""",
    "extension": """
class Extension:
    def prepare_args(self, kind, value, **rest):
        return kind, value
options["extensions"] = [Extension()]
"""
    + KERNEL,
    "captured array": """
class Foreign:
    array = cuda.to_device(table)
    @property
    def __cuda_array_interface__(self):
        return self.array.__cuda_array_interface__
table = Foreign()
"""
    + KERNEL,
    "linked code": """
options["link"] = [cuda.PTXSource("", setup_callback=lambda loaded: None)]
"""
    + KERNEL,
}


@pytest.mark.parametrize("cycle", CYCLES)
def test_a_namespace_with_a_kernel_is_collected(cycle):
    names = {"cuda": cuda, "np": np, "options": {}, "table": np.ones(1), "big": np.ones(10)}
    exec(CYCLES[cycle], names)
    names["kernel"].compile("void(float64[::1])")
    if cycle != "linked code":
        names.get("launch", names["kernel"][1, 1])(np.zeros(1))
    alive = weakref.ref(names["big"])
    del names
    gc.collect()
    assert alive() is None


def test_a_live_kernel_keeps_what_it_captured():
    names = {"cuda": cuda, "options": {}, "table": np.ones(1)}
    exec(CYCLES["captured array"], names)
    launch, out = names["kernel"][1, 1], np.zeros(1)
    launch(np.zeros(1))
    alive = weakref.ref(names.pop("table"))
    del names
    gc.collect()
    launch(out)
    assert alive() is not None and out[0] == 1
