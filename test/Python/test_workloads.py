"""The workloads run unchanged under `python -m kjit`, at their small sizes."""

import json
import os

import pytest

from common.peers import Loader
from processes import ROOT, redirected
from workloads.cases import WORKLOADS, relative_error
from workloads.groups import EVERY

PROGRAM = """
import importlib, json, sys, traceback
import numpy as np
from numba import cuda
from workloads.cases import WORKLOADS, relative_error

kind = sys.argv[1]
if kind == "numpy":
    send = fetch = np.array
elif kind == "kjit":
    send, fetch = cuda.to_device, lambda array: array.copy_to_host()
elif kind == "cupy":
    from cupy import asarray as send, asnumpy as fetch
else:
    import torch
    send, fetch = lambda array: torch.from_numpy(array).cuda(), lambda array: array.cpu().numpy()

errors = {}
for name, workload in WORKLOADS.items():
    try:
        case = workload.make(False)
        kernel = getattr(importlib.import_module(f"workloads.{workload.file.stem}"), name)
        assert type(kernel).__module__.startswith("kjit.")
        args = [send(arg) if isinstance(arg, np.ndarray) else arg for arg in case.args]
        kernel[case.grid, case.block](*args)
        errors[name] = relative_error(fetch(args[-1]), case.reference())
    except Exception:
        errors[name] = traceback.format_exc()
print(json.dumps(errors))
"""


@pytest.mark.parametrize("kind", ["numpy", "kjit", "cupy", "torch"])
def test_results_are_the_references(kind):
    if kind in ("cupy", "torch"):
        if os.environ.get("KJIT_DEVICE") != "cuda":
            pytest.skip("needs KJIT_DEVICE=cuda")
        pytest.importorskip(kind)
    errors = json.loads(redirected("-c", PROGRAM, kind, cwd=ROOT / "benchmarks").stdout)
    wrong = [
        f"{name}: {errors[name]}"
        for name, workload in WORKLOADS.items()
        if isinstance(errors[name], str) or not errors[name] <= workload.make(False).tolerance
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("name", EVERY)
def test_a_gpus_transformations_keep_the_result(name, gpu_choices):
    workload = EVERY[name]
    case = workload.make(False)
    Loader("kjit").kernel(workload.file, name)[case.grid, case.block](*case.args)
    assert relative_error(case.args[-1], case.reference()) <= case.tolerance
