"""The docs and the package know the builtins that the compiler has."""

import functools
import re
import runpy

from kjit import _native, cuda

from .processes import ROOT


def test_the_table_in_the_docs_is_current():
    generator = runpy.run_path(str(ROOT / "tools/dev-support/builtin_table.py"))
    page = generator["PAGE"].read_text()
    assert page == generator["updated"](page), "run tools/dev-support/builtin_table.py"


def test_each_builtin_of_cuda_can_be_imported():
    paths = [path for path in _native.builtin_paths() if re.match(r"numba\.cuda\.[^_]", path)]
    assert "numba.cuda.libdevice.fadd_rz" in paths
    for path in paths:
        functools.reduce(getattr, path.split(".")[2:], cuda)
    assert not hasattr(cuda.libdevice, "fadd_rx")
