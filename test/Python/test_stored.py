"""What a release stored still opens. Inputs/store_pickles.py made the input, on Python 3.11."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from kjit import cuda, types

from .processes import run

pytestmark = pytest.mark.skipif(
    sys.version_info[:2] != (3, 11), reason="a pickle needs the same version of Python"
)


@pytest.fixture
def stored():
    return pickle.loads((Path(__file__).parent / "Inputs/stored_by_0_1_0.pickle").read_bytes())


def test_a_kernel_with_its_captures_and_signature(stored):
    out = np.zeros(2, np.int64)
    stored["closure"][1, 2](out)
    assert out.tolist() == [146, 246]
    with pytest.raises(TypeError):
        stored["closure"][1, 2](np.zeros(2))


def test_a_kernel_has_its_indices_checked(stored):
    with pytest.raises(IndexError):
        stored["closure"][1, 2](np.zeros(1, np.int64))


def test_a_configured_launch(stored):
    out = np.zeros(1)
    stored["launch"](out, 16.0)
    assert out[0] == 4


def test_ufuncs(stored):
    items = np.arange(1, 5)
    assert stored["declared"](items, items).tolist() == [2, 4, 6, 8]
    assert stored["declared"].reduce(items) == 10
    assert stored["dynamic"](items, items).tolist() == [1, 4, 9, 16]
    assert stored["dynamic"](items / 2, items).tolist() == [0.5, 2, 4.5, 8]


def test_a_gufunc_that_writes_its_input(stored):
    rows = np.arange(6).reshape(2, 3)
    assert stored["generalized"](rows).tolist() == [3, 12]
    assert not rows.any()


def test_a_reduction(stored):
    assert stored["reduction"](np.array([3, 9, 4])) == 9


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("cudadrv._context", "ComputeCapability"),
        ("cudadrv._host_arrays", "ManagedNDArray"),
        ("cudadrv._managers", "MemoryInfo"),
        ("cudadrv.error", "CudaAPIError"),
    ],
)
def test_a_class_opens_under_the_name_that_it_had(module, name):
    stream = f"ckjit.cuda.{module}\n{name}\n.".encode()
    program = f"import pickle; print(pickle.loads({stream!r}).__name__)"
    assert run(sys.executable, "-c", program).stdout.strip() == name


def test_types_and_errors_keep_their_homes():
    assert pickle.loads(b"ckjit.types._compound\nNamedUniTuple\n.") is types.NamedUniTuple
    assert cuda.CudaSupportError.__module__ == "kjit.cuda.cudadrv.error"
