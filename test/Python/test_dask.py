"""Kernels run on the worker processes of a dask.distributed cluster."""

import sys

import pytest

from processes import ROOT, redirected, run

pytest.importorskip("distributed")

EXAMPLE = ROOT / "examples/dask_cluster.py"
AGREES = "2 workers smoothed 8 blocks, and NumPy agrees\n"


def test_example(tmp_path):
    assert run(sys.executable, EXAMPLE, cwd=tmp_path).stdout == AGREES


@pytest.mark.slow
def test_workers_that_have_no_file_of_a_numba_program(tmp_path):
    source = EXAMPLE.read_text().replace("from kjit import", "from numba import")
    source = source.replace("    out = cuda.", "    from numba import cuda\n    out = cuda.")
    assert redirected("-c", source, cwd=tmp_path).stdout == AGREES
