"""The workloads of benchmarks/workloads, at their small sizes."""

import numpy as np
import pytest

from harness import signature_of
from workloads.cases import WORKLOADS, relative_error
from workloads.groups import EVERY


@pytest.mark.parametrize("name", EVERY)
def test_result_is_the_reference_at_both_levels(kjit, name):
    workload = EVERY[name]
    outputs = {}
    for opt in (0, 3):
        case = workload.make(False)
        result = kjit.run(
            workload.file, *case.args, kernel=name, grid=case.grid, block=case.block, opt=opt
        )
        out = outputs[opt] = case.args[-1]
        assert relative_error(out, case.reference()) <= case.tolerance, f"at -O{opt}"
        assert result.stderr == ""
        assert result.allocations == result.frees
        if not workload.allocates:
            assert result.allocations == 0
        elif opt == 0:
            assert result.allocations > 0
    np.testing.assert_array_equal(outputs[0], outputs[3])


@pytest.mark.parametrize("name", EVERY)
def test_checked_mode_finds_no_fault(kjit, name):
    workload = EVERY[name]
    case = workload.make(False)
    launch = {"kernel": name, "grid": case.grid, "block": case.block}
    kjit.run(workload.file, *case.args, **launch, env={"KJIT_CHECKED": "1"})
    assert relative_error(case.args[-1], case.reference()) <= case.tolerance


@pytest.mark.parametrize(
    ("name", "arch", "opt"),
    [(name, "sm_90", 3) for name in EVERY]
    + [(name, *target) for name in WORKLOADS for target in [("sm_75", 3), ("sm_90", 0)]],
)
def test_ptx_assembles(kjit, name, arch, opt):
    workload = EVERY[name]
    signature = signature_of(*workload.make(False).args)
    ptx = kjit.compile(workload.file, signature, kernel=name, arch=arch, opt=opt)
    # At -O0 a range keeps its check for a zero step, and so the code that reports errors.
    assert workload.allocates or ("NRT" if opt else "malloc") not in ptx
    assert kjit.assemble(ptx).startswith(b"\x7fELF")
