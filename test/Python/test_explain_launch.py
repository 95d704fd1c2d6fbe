"""`explain` as a call and as a command, and what it says of a launch as a whole."""

import json
import os
import sys

import numpy as np
import pytest

from kjit import cuda
from kjit.types import float32
from processes import BUILD, STAND_IN, needs_gpu, run, write

ON_GPU = os.environ.get("KJIT_DEVICE") == "cuda"
LAUNCH = 1024, 256
SIZE = 1024 * 256


def repeat(x, count, out):
    i = cuda.grid(1)
    if i < out.size:
        for _ in range(count):
            out[i] += x[i]


def ones():
    return np.ones(SIZE, np.float32)


def said(report):
    return {finding.name: finding.message for finding in report}


def obstacles(report):
    return {finding.name: finding.message for finding in report.obstacles}


def test_it_runs_nothing_and_leaves_the_variants_alone():
    kernel, x, out = cuda.jit(repeat), ones(), ones()
    for count in (2, 3, 4, 5):
        report = kernel[LAUNCH].explain(x, count, out)
        assert f"count = {count}" in said(report)["launch-facts"]
    assert (out == 1).all()
    assert [*kernel.get_variant_count().values()] == [0]
    assert ("resources" in said(report), "needs-gpu" in said(report)) == (ON_GPU, not ON_GPU)
    assert str(report).endswith("kjit finds nothing that holds it back.")
    assert str(report[0]).startswith(f"{__file__}:{repeat.__code__.co_firstlineno}:")

    for count in (2, 3, 4):
        kernel[LAUNCH](x, count, out)
    assert "on count," in obstacles(kernel[LAUNCH].explain(x, 5, out))["fact-given-up"]
    assert not kernel[LAUNCH].explain(x, 2, out).obstacles


def test_facts_that_do_not_hold():
    kernel, x, on_device = cuda.jit(repeat), ones(), cuda.to_device(ones())
    explain = kernel[LAUNCH].explain
    overlap = obstacles(explain(x, 2, x))["arrays-overlap"]
    assert "'out' is written, and its memory overlaps that of 'x'" in overlap
    assert "of 'x' do not" in obstacles(explain(on_device[1:], 2, x))["unaligned-array"]
    assert "large-indices" in obstacles(kernel[1 << 23, 256].explain(x, 2, on_device))
    assert "not-optimised" in obstacles(cuda.jit(repeat, opt=False)[LAUNCH].explain(x, 2, ones()))


def test_blocks_and_grids_that_leave_the_gpu_idle():
    kernel, args = cuda.jit(repeat), (ones(), 2, ones())
    assert "room of 128" in obstacles(kernel[2048, 100].explain(*args))["partial-warp"]
    assert not kernel[256, 1000].explain(*args).obstacles
    assert [*obstacles(kernel[4, 256].explain(*args))] == ["few-blocks"]


def test_it_takes_and_refuses_what_a_launch_does():
    @cuda.jit(device=True)
    def double(value):
        return value + value

    @cuda.jit
    def apply(function, pair):
        pair[1][cuda.grid(1)] = function(pair[0][cuda.grid(1)])

    class Unbox:
        def prepare_args(self, kind, value, stream, retr):
            retr.append(lambda: pytest.fail("nothing is to be copied back"))
            return kind, value[0] if isinstance(value, list) else value

    declared = cuda.jit("void(float32[:], uint8, float32[:])")(repeat)
    for report in (
        apply[LAUNCH].explain(double, (ones(), ones())),
        declared.forall(SIZE).explain(cuda.In(ones()), 2, ones()),
        cuda.jit(repeat, extensions=[Unbox()])[LAUNCH].explain([ones()], 2, ones()),
    ):
        assert "a block of (256, 1, 1)" in said(report)["launch-facts"]
    with pytest.raises(TypeError, match="no-matching-signature"):
        declared[LAUNCH].explain(np.ones(4), 2, ones())
    with pytest.raises(Exception, match="too-many-threads"):
        declared[1, (64, 64)].explain(ones(), 2, ones())


@pytest.mark.skipif(ON_GPU, reason="needs the CPU device")
def test_without_libdevice_the_rest_is_still_said(tmp_path):
    program = """
        import math, numpy as np
        from kjit import cuda

        @cuda.jit
        def kernel(x):
            x[cuda.grid(1) * 64] = math.erf(x[0])

        print(kernel[128, 32].explain(np.empty(1 << 18)))
    """
    env = {"KJIT_LIBDEVICE": write(tmp_path / "libdevice.bc", "")}
    report = run(sys.executable, write(tmp_path / "program.py", program), env=env).stdout
    assert "cannot be finished here" in report
    assert "[strided-access]" in report


WITH_STAND_IN = """
    import json, os, numpy as np
    from kjit import cuda

    @cuda.jit
    def kernel(x):
        x[cuda.grid(1)] = cuda.shared.array(0, np.float32)[0]

    def explain(*launch, registers=32, local=0):
        os.environ.update(STAND_IN_REGISTERS=str(registers), STAND_IN_LOCAL_BYTES=str(local))
        report = kernel[launch].explain(np.empty(1 << 22, np.float32))
        return {finding.name: finding.message for finding in report.obstacles}

    os.environ["STAND_IN_TRACE"] = "1"
    print(json.dumps([
        explain(4096, 256),
        explain(4096, 256, registers=168, local=96),
        explain(4096, 128, 0, 40000),
        explain(65536, 32),
        explain(80, 256),
        explain(200, 64),
    ]))
"""


@pytest.mark.skipif(not STAND_IN.exists(), reason="needs a build folder")
def test_what_the_driver_reports(tmp_path):
    script = write(tmp_path / "program.py", WITH_STAND_IN)
    done = run(sys.executable, script, env={"LD_LIBRARY_PATH": STAND_IN, "KJIT_DEVICE": "cuda"})
    full, registers, shared, small, few, thin = json.loads(done.stdout)
    assert not full
    assert "holds 256 of its 2048 threads, since each takes 168" in registers["low-occupancy"]
    assert "96 bytes" in registers["register-spill"]
    assert "40000 bytes of shared memory" in shared["low-occupancy"]
    assert "at most 32 blocks" in small["low-occupancy"]
    assert "52 of this GPU's 132" in few["few-blocks"]
    assert "12800 threads" in thin["few-blocks"]
    assert "cuModuleLoadDataEx" in done.stderr
    assert "cuLaunchKernel" not in done.stderr


@needs_gpu
def test_spills_and_occupancy_on_a_gpu():
    def juggle(x):
        i = cuda.grid(1)
        held = cuda.local.array(60, float32)
        for k in range(60):
            held[k] = x[k, i]
        for _ in range(x.shape[1]):
            for k in range(60):
                held[k] = held[k] * held[(k + 7) % 60] + held[(k + 1) % 60]
        for k in range(60):
            x[k, i] = held[k]

    x = cuda.device_array((60, SIZE), np.float32)
    assert "register-spill" in obstacles(cuda.jit(juggle, max_registers=24)[LAUNCH].explain(x))
    assert "register-spill" not in obstacles(cuda.jit(juggle)[LAUNCH].explain(x))

    @cuda.jit
    def hoard(x):
        x[0, cuda.grid(1)] = cuda.shared.array(0, float32)[0]

    report = hoard[SIZE // 64, 64, 0, 40000].explain(x)
    assert "40000 bytes of shared memory" in obstacles(report)["low-occupancy"]


KERNEL = """
    from kjit import cuda

    @cuda.jit("void(float32[:, ::1])")
    def diagonal(a):
        i = cuda.grid(1)
        if i < a.shape[0]:
            a[i, i] = 1
"""


def test_the_command(tmp_path):
    kjit, path, out = BUILD / "bin/kjit", write(tmp_path / "k.py", KERNEL), tmp_path / "a.npy"
    launch = "--kernel=diagonal", "--grid=2", "--block=64", f"out:{out}:float32[128,128]"
    report = run(kjit, "run", path, *launch, "--explain").stdout
    assert f"{path}:8:9: warning: neighbouring threads write 'a' 516 bytes apart" in report
    assert not out.exists()

    words = kjit, "compile", path, "--arch=sm_90", "--remarks"
    assert run(*words).stderr == ""
    remarks = run(*words, "--assume=small,disjoint,block=128").stderr
    assert "(8, 1, 1) blocks of (128, 1, 1) threads, with 1024" in remarks
    assert "[example-launch]" in remarks
    assert "write 'a' 4100 bytes apart" in remarks
