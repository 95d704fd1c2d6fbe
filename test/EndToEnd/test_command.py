"""The options of the kjit command."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import BIN_DIR, DEVICE, ROOT, find_ptxas

ONE = """
    SCALE = 2

    @cuda.jit
    def scale(x):
        x[0] *= SCALE
"""
SEVERAL = """
    @cuda.jit("void(int32[::1])")
    def first(x):
        x[0] = 1

    @cuda.jit(["void(int32[::1])", "void(float32[::1])"])
    def second(x):
        x[0] = 2

    @cuda.jit
    def undeclared(x):
        x[0] = 3
"""
SIG = "void(int32[::1])"
COMPILE = ("compile", "kernel.py", "--sig", SIG, "--arch", "sm_90")
RUN = ("run", "kernel.py", "--kernel", "scale", "--grid", 1, "--block", 1, "out:y.npy:int32[1]")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(autouse=True)
def kernel_file(kjit):
    kjit.write(ONE)


def entries(ptx):
    return re.findall(r"\.entry (\S+)\(", ptx)


def test_opt_false_is_level_0_unless_other_kernels_share_the_module(kjit):
    loop = "(x):\n    for i in range(4):\n        x[i] += i\n"
    plain, slow = (f'@cuda.jit("{SIG}", opt={opt})\ndef k{loop}' for opt in (True, False))
    assert kjit.compile(slow) == kjit.compile(plain, opt=0) != kjit.compile(plain, opt=3)
    both = slow + plain.replace("def k", "def other")
    (warning,) = kjit.compile_result(both, opt=3).warnings
    assert warning.name == "optimised-with-others"
    assert not kjit.compile_result(both, opt=0).warnings


def test_version(kjit):
    assert re.fullmatch(r"kjit \d+\.\d+\.\d+\n", kjit("--version").stdout)


@pytest.mark.parametrize("command", [(), ("compile",), ("run",)])
def test_help_shows_examples(kjit, command):
    result = kjit(*command, "--help")
    assert " ".join(["kjit", *command]) in result.stdout.partition("Examples:")[2]
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "compile or run"),
        (("launch",), "'launch'"),
        (("compile",), "FILE"),
        ((*COMPILE, "extra.py"), "'extra.py'"),
        ((*COMPILE, "--emit", "sass"), "--emit: 'sass'"),
        ((*COMPILE, "-O4"), "-O: '4'"),
        ((*COMPILE, "-D", "SCALE"), "NAME=VALUE"),
        ((*COMPILE, "--ptx-version", "eight"), "--ptx-version"),
        ((*COMPILE, "--driver-version", "12"), "--driver-version"),
        ((*COMPILE, "-o"), "-o"),
        (("compile", "kernel.py", "--arch", "hopper"), "--arch"),
        (("run", "kernel.py", "--grid", 1, "--block", 1), "--kernel"),
        (("run", "kernel.py", "--kernel", "scale", "--block", 1), "--grid"),
        (("run", "kernel.py", "--grid", "1,2,3,4"), "--grid: '1,2,3,4'"),
        (("run", "kernel.py", "--block", "8x8"), "--block: '8x8'"),
        (("run", "kernel.py", "--block", 2**64), "--block"),
        ((*RUN, "--shared", "1k"), "--shared: '1k'"),
        ((*RUN, "--device", "tpu"), "--device"),
        ((*RUN, "--frob", "value"), "'--frob'"),
    ],
)
def test_wrong_command_line(kjit, words, cause):
    result = kjit(*words, status=2)
    assert result.error.name == "bad-command-line"
    assert cause in result.error.message
    assert result.stdout == ""


def test_compile_takes_every_declared_signature(kjit):
    names = entries(kjit.compile(SEVERAL))
    assert len(set(names)) == 3
    assert ["first" in name for name in names] == [True, False, False]
    assert all("second" in name for name in names[1:])


def test_compile_takes_one_kernel(kjit):
    assert len(entries(kjit.compile(SEVERAL, kernel="second"))) == 2
    (name,) = entries(kjit.compile(SEVERAL, SIG, kernel="undeclared"))
    assert "undeclared" in name


@pytest.mark.parametrize(
    ("source", "options", "name", "advice"),
    [
        ("SCALE = 2", {}, "no-kernel", "@cuda.jit"),
        (ONE, {}, "missing-signature", "--sig"),
        (SEVERAL, {"kernel": "undeclared"}, "missing-signature", "--sig"),
        (ONE + ONE.replace("def scale", "def other"), {}, "missing-signature", "scale, other"),
        (SEVERAL, {"sig": SIG}, "ambiguous-kernel", "first, second, undeclared"),
    ],
    ids=["none", "one", "named", "two", "sig"],
)
def test_compile_says_what_to_pass(kjit, source, options, name, advice):
    error = kjit.compile_error(source, **options)
    assert error.name == name
    assert advice in error.message


@pytest.mark.parametrize(
    ("emit", "mark"),
    [("ast", "FunctionDef("), ("mlir", "kj."), ("llvm", "ptx_kernel"), ("ptx", ".target sm_90")],
)
def test_emit_prints_what_it_would_write(kjit, emit, mark):
    text = kjit(*COMPILE, "--emit", emit).stdout
    assert mark in text
    assert kjit(*COMPILE, "--emit", emit, "-o", "out").stdout == ""
    assert (kjit.folder / "out").read_text() == text


def test_emit_ast_needs_no_kernel(kjit):
    assert "Name(id='unknown'" in kjit.compile("print(unknown)", emit="ast")


def test_emit_cubin(kjit):
    kjit(*COMPILE, "--emit", "cubin", "--ptxas", find_ptxas(), "-o", "k.cubin")
    assert (kjit.folder / "k.cubin").read_bytes().startswith(b"\x7fELF")


def test_cubin_is_not_printed_to_a_terminal(kjit):
    controller, terminal = os.openpty()
    with os.fdopen(controller), os.fdopen(terminal, "w") as stdout:
        assert "-o" in kjit(*COMPILE, "--emit", "cubin", status=2, stdout=stdout).error.message


@pytest.mark.parametrize(
    ("options", "version"),
    [(("--driver-version", "12.0"), "8.0"), (("--ptx-version", "7.8"), "7.8")],
)
def test_verbose_says_which_version_and_why(kjit, options, version):
    result = kjit(*COMPILE, *options, "--verbose")
    assert f".version {version}\n" in result.stdout
    target, *reasons = result.stderr.splitlines()
    assert target == f"kjit: note: the target is sm_90, PTX {version}"
    assert len(reasons) == 2
    assert kjit(*COMPILE, *options).stderr == ""


def test_defines(kjit):
    x = np.array([1])
    kjit.run(ONE, x, defines={"SCALE": "3 + 4"})
    assert x[0] == 7


def test_options_may_stand_anywhere(kjit):
    kjit.write("A = 0\nB = 0\n@cuda.jit\ndef k(out, c): out[0] = A + B + c")
    kjit(
        *("run", "-D", "A=100", "kernel.py", "--kernel=k", "--grid=1", "-D", "B=20"),
        *("out:y.npy:int32[1]", "--block", 1, "--", -3),
    )
    assert np.load(kjit.folder / "y.npy").tolist() == [117]


def test_grid_block_and_shared(kjit):
    out = np.zeros(7, np.int64)
    source = """
        @cuda.jit
        def k(out):
            out[0], out[1], out[2] = cuda.gridDim.x, cuda.gridDim.y, cuda.gridDim.z
            out[3], out[4], out[5] = cuda.blockDim.x, cuda.blockDim.y, cuda.blockDim.z
            out[6] = cuda.shared.array(0, int32).size
    """
    kjit.run(source, out, grid=(2, 3, 4), block=(5, 6), shared=40)
    assert out.tolist() == [2, 3, 4, 5, 6, 1, 10]


def test_launch_beyond_the_limits(kjit):
    assert "2000" in kjit.run_error(ONE, np.array([1]), block=2000).message


def test_kjit_opt_is_the_default_level(kjit):
    slow, fast = (kjit(*COMPILE, level).stdout for level in ("-O0", "-O3"))
    assert slow != fast
    assert kjit(*COMPILE, env={"KJIT_OPT": ""}).stdout == fast
    assert kjit(*COMPILE, env={"KJIT_OPT": "0"}).stdout == slow
    assert kjit(*COMPILE, "-O3", env={"KJIT_OPT": "0"}).stdout == fast
    assert kjit(*COMPILE, env={"KJIT_OPT": "fast"}, status=1).error.name == "bad-opt-level"


def test_auto_takes_the_cpu_with_one_line_of_notice(kjit):
    result = kjit(*RUN, "--device", "auto", env=NO_GPU)
    assert re.fullmatch(r"kjit: note: running on the CPU: .+\n", result.stderr)
    assert result.stdout == ""


def test_kjit_device_is_the_default_device(kjit):
    cuda = {"KJIT_DEVICE": "cuda"} | NO_GPU
    assert kjit(*RUN, env=cuda, status=1).error.name in ("no-driver", "no-gpu")
    assert kjit(*RUN, "--device", "cpu", env=cuda).stderr == ""
    assert "'tpu'" in kjit(*RUN, env={"KJIT_DEVICE": "tpu"}, status=1).error.message


def test_run_names_its_device(kjit):
    stderr = kjit(*RUN, "--verbose").stderr
    assert "the device is" in stderr
    assert ("the target is this processor" if DEVICE == "cpu" else "the target is") in stderr


def test_warnings_go_to_stderr(kjit):
    source = """
        @cuda.jit
        def k(flag, signed, unsigned, out):
            value = signed
            if flag:
                value = unsigned
            out[0] = value
    """
    result = kjit.run(source, True, np.int64(1), np.uint64(2), np.zeros(1))
    (warning,) = result.warnings
    assert "float64" in warning.message
    assert result.stdout == "allocations: 0\nfrees: 0\nlive bytes: 0\npeak bytes: 0\n"


@pytest.mark.parametrize("words", [COMPILE, (*RUN, "--stats"), ("--help",)])
def test_failed_write_to_stdout(kjit, words):
    with Path("/dev/full").open("w") as full:
        assert kjit(*words, status=1, stdout=full).error.name == "stdout-failed"
    assert list(kjit.files()) == ["kernel.py"]


def test_closed_pipe(kjit):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as stdout:
        assert kjit(*COMPILE, status=1, stdout=stdout).error.name == "stdout-failed"


@pytest.mark.parametrize(
    "words", [(*COMPILE, "-o", "./kernel.py"), (*RUN[:-1], "out:kernel.py:int32[1]")]
)
def test_output_may_not_replace_the_source(kjit, words):
    before = kjit.files()
    assert kjit(*words, status=1).error.name == "output-is-source"
    assert kjit.files() == before


def run_script(script, *args, env):
    command = [sys.executable, ROOT / script, *args]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)


def test_demo():
    done = run_script("examples/demo.py", BIN_DIR / "kjit", env={"KJIT_DEVICE": DEVICE})
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("All 1000 values agree with NumPy.\n")
