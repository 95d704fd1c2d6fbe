"""How the command chooses a target, and what it says when there is none."""

import json
import shutil
import struct
import subprocess

import numpy as np
import pytest
from stand_in import assemble, machine, needs_assemblers, needs_stand_in, ptxas, stamps

from harness import DEVICE

SCALE = """
    @cuda.jit("void(float32[::1])")
    def scale(x):
        x[cuda.grid(1)] *= math.sin(x[0])
"""


@needs_stand_in
@pytest.mark.parametrize("variable", [False, True])
def test_a_named_architecture_calls_no_cuinit(kjit, variable):
    env = machine("12.4", STAND_IN_TRACE=1, KJIT_ARCH="sm_80" * variable)
    option = [] if variable else ["--arch", "sm_80"]
    result = kjit("compile", kjit.write(SCALE), *option, env=env)
    assert stamps(result.stdout) == [("sm_80", "8.4")]
    assert set(result.stderr.split()) == {"cuDriverGetVersion"}

    asking = kjit("compile", "kernel.py", env=machine("12.4", STAND_IN_TRACE=1))
    assert "cuInit" in asking.stderr.split()


@needs_stand_in
def test_the_variables_stand_in_for_the_query_and_options_for_them(kjit):
    env = machine("12.4", STAND_IN_TRACE=1, KJIT_ARCH="sm_90a", KJIT_DRIVER_VERSION="12.1")
    result = kjit("compile", kjit.write(SCALE), env=env)
    assert (stamps(result.stdout), result.stderr) == ([("sm_90a", "8.1")], "")
    result = kjit("compile", "kernel.py", "--arch", "sm_70", "--driver-version", "11.8", env=env)
    assert stamps(result.stdout) == [("sm_70", "7.8")]


@pytest.mark.parametrize("name", ["KJIT_ARCH", "KJIT_DRIVER_VERSION"])
def test_a_malformed_variable_is_named(kjit, name):
    error = kjit("compile", kjit.write(SCALE), env={name: "x"}, status=1).error
    assert error.message.startswith(f"{name}: 'x' is not")


@needs_stand_in
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"KJIT_DRIVER_VERSION": "12.0"}, ("sm_90", "8.0")),
        ({"KJIT_DRIVER_VERSION": "13.0"}, ("sm_90", "8.4")),
        ({"KJIT_ARCH": "sm_90a"}, ("sm_90a", "8.4")),
    ],
)
def test_a_launch_may_ask_for_less_than_the_machine_takes(kjit, variables, expected):
    loaded = kjit.folder / "loaded"
    env = machine("12.4", STAND_IN_MODULES=loaded, **variables)
    kjit.run(SCALE, np.ones(1, np.float32), env=env)
    assert stamps(loaded.read_text()) == [expected]


@needs_stand_in
def test_a_driver_and_a_gpu_newer_than_the_tables_work(kjit):
    loaded = kjit.folder / "loaded"
    kjit.run(SCALE, np.ones(1, np.float32), env=machine("15.2", 140, STAND_IN_MODULES=loaded))
    assert stamps(loaded.read_text()) == [("sm_121", "9.0")]


@needs_stand_in
@needs_assemblers
def test_pascal_with_an_old_driver_and_a_newer_toolkit(kjit):
    toolkit = kjit.folder / "ptxas"
    toolkit.write_text("#!/bin/sh\necho 'Cuda compilation tools, release 12.4, V12.4.131'\n")
    toolkit.chmod(0o755)
    env = machine("12.0", 61, KJIT_PTXAS=toolkit)
    kjit("compile", kjit.write(SCALE), "-o", "scale.ptx", env=env)
    assert stamps((kjit.folder / "scale.ptx").read_text()) == [("sm_61", "8.0")]
    assemble("12.0", kjit.folder / "scale.ptx")

    result = kjit("compile", "kernel.py", "--ptx-version", "8.4", env=env, status=1)
    assert result.error.name == "ptx-version-too-new"


def test_llvm_does_not_end_the_process(kjit):
    """This libdevice uses an instruction of sm_90, which kjit has no way to foresee."""
    assembler = shutil.which("llvm-as-22") or shutil.which("llvm-as")
    if not assembler:
        pytest.skip("needs llvm-as")
    text = """
        define float @__nv_sinf(float %x) {
          call void @llvm.nvvm.barrier.cluster.arrive()
          ret float %x
        }
    """
    subprocess.run([assembler, "-o", kjit.folder / "odd.bc"], input=text.encode(), check=True)
    error = kjit.compile_error(SCALE, arch="sm_75", env={"KJIT_LIBDEVICE": "odd.bc"})
    assert error.name == "codegen-failed"
    assert "sm_75" in error.message


def images_of(fatbin):
    """The kind and the architecture of each entry."""
    magic, _, start, size = struct.unpack_from("<IHHQ", fatbin)
    assert magic == 0xBA55ED50
    at = start
    while at < start + size:
        kind, _, header, payload = struct.unpack_from("<HHIQ", fatbin, at)
        yield {1: "ptx", 2: "cubin"}[kind], struct.unpack_from("<I", fatbin, at + 28)[0]
        at += header + payload


@needs_assemblers
def test_several_architectures_give_a_fatbin(kjit):
    options = ("--ptxas", ptxas("12.9"), "--driver-version", "12.9", "-o", "all.fatbin")
    kjit("compile", kjit.write(SCALE), "--arch", "sm_61,sm_90a", "--arch", "sm_80", *options)
    images = images_of((kjit.folder / "all.fatbin").read_bytes())
    assert sorted(images) == [("cubin", 61), ("cubin", 80), ("cubin", 90), ("ptx", 80)]

    result = kjit("compile", "kernel.py", "--arch", "sm_80,sm_90", "--emit", "ptx", status=2)
    assert "only a fatbin" in result.error.message


@needs_assemblers
def test_a_cubin_that_the_driver_would_refuse_is_not_made(kjit):
    options = ("--arch", "sm_80", "--ptxas", ptxas("13.0"), "--driver-version", "12.4")
    result = kjit("compile", kjit.write(SCALE), *options, "--emit", "cubin", "-o", "k", status=1)
    assert result.error.name == "ptxas-too-new"


def test_doctor_tries_a_kernel_and_shows_each_component(kjit):
    report = json.loads(kjit("doctor", "--json").stdout)
    assert report["trial_kernel"] == {"passed": True, "problem": None}
    assert report["trial_link"] == (report["trial_kernel"] if DEVICE == "cuda" else None)
    text = kjit("doctor").stdout
    components = {part["name"]: part for part in report["components"]}
    for name in ("ptxas", "NVRTC", "nvJitLink", "CUDA headers", "CCCL headers"):
        assert f"{components[name]['version']}, {components[name]['path']}\n" in text
    assert components["libdevice"]["path"] in text
    assert all(reason in text for reason in report["target"]["reasons"])


@needs_stand_in
def test_doctor_shows_the_machine_and_fails_with_the_trial(kjit):
    """The stand-in runs nothing, so the trial's results are wrong."""
    env = machine("12.0", 61, STAND_IN_GPUS=2, KJIT_NVRTC='/no/"such"/file')
    result = kjit("doctor", "--json", env=env, status=1)
    assert result.error.name == "trial-failed"
    report = json.loads(result.stdout)
    assert report["driver"]["version"] == "12.0"
    assert [gpu["arch"] for gpu in report["gpus"]] == ["sm_61", "sm_61"]
    assert (report["target"]["arch"], report["target"]["ptx"]) == ("sm_61", "8.0")
    assert "the trial kernel gave 0 for 1" in report["trial_kernel"]["problem"]
    assert '/no/"such"/file' in report["trial_link"]["problem"]
