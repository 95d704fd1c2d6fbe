"""A failure names its place and cause, ends with status 1, and leaves every file as it was."""

import numpy as np
import pytest

GOOD = "x[0] = 1"
LAUNCH = ("--kernel", "k", "--grid", 1, "--block", 1)


def write_kernel(kjit, statement, decorator="@cuda.jit"):
    """The decorator is on line 2, and the statement starts at line 4, column 5."""
    kjit.write(f"from numba import cuda\n{decorator}\ndef k(x, y):\n    {statement}\n")


def fail(kjit, *words):
    before = kjit.files()
    result = kjit(*words, status=1)
    assert kjit.files() == before
    assert result.stdout == ""
    return result.error


def fail_to_run(kjit):
    return fail(kjit, "run", "kernel.py", *LAUNCH, "inout:x.npy", "out:y.npy:int32[2]")


def fail_to_compile(kjit, *options):
    return fail(kjit, "compile", "kernel.py", "--arch", "sm_90", "-o", "old.ptx", *options)


@pytest.fixture(autouse=True)
def old_files(kjit):
    np.save(kjit.folder / "x.npy", np.arange(100, dtype=np.float32))
    (kjit.folder / "old.ptx").write_text("an earlier result")


@pytest.mark.parametrize(
    ("statement", "column", "name", "cause"),
    [
        ("x[0] = 1 +* 2", 15, "invalid-syntax", "expected an expression, but found '*'"),
        ("x[0] = missing", 12, "unknown-name", "name 'missing' is not defined"),
        ("x[0, 1] = 1", 5, "too-many-indices", "float32[::1] has 1 dimension, but got 2"),
        ("try: pass\n    except: pass", 5, "unsupported", "a 'try' statement is not supported"),
    ],
    ids=["syntax", "name", "type", "unsupported"],
)
def test_fault_in_the_source(kjit, statement, column, name, cause):
    write_kernel(kjit, statement)
    signature = "void(float32[::1], int32[::1])"
    for error in (fail_to_run(kjit), fail_to_compile(kjit, "--sig", signature)):
        assert (error.file, error.line) == ("kernel.py", 4)
        assert (error.column, error.name) == (column, name)
        assert error.source == statement.splitlines()[0]
        assert cause in error.message


@pytest.mark.parametrize(
    ("signature", "name", "cause"),
    [
        ("void(float33[::1], int32[::1])", "bad-signature", "did you mean 'float32'?"),
        ("void(float32[::1], int32[::1]", "unclosed-bracket", "this '(' is never closed"),
        ("void(float32[::1])", "signature-mismatch", "'k' takes 2 arguments"),
    ],
)
def test_bad_signature(kjit, signature, name, cause):
    write_kernel(kjit, GOOD)
    error = fail_to_compile(kjit, "--sig", signature)
    assert error.name == name
    assert cause in error.message


def test_bad_signature_in_a_decorator(kjit):
    write_kernel(kjit, GOOD, "@cuda.jit('void(float33[::1], int32[::1])')")
    for error in (fail_to_run(kjit), fail_to_compile(kjit)):
        assert (error.file, error.line) == ("kernel.py", 2)
        assert "float33" in error.message


def test_missing_kernel_file(kjit):
    for error in (fail_to_run(kjit), fail_to_compile(kjit)):
        assert "kernel.py" in error.file + error.message
        assert "no such file" in error.message.lower()


def test_unknown_kernel(kjit):
    write_kernel(kjit, GOOD)
    assert "'other'" in fail_to_compile(kjit, "--kernel", "other").message


def test_missing_npy(kjit):
    write_kernel(kjit, GOOD)
    (kjit.folder / "x.npy").unlink()
    error = fail_to_run(kjit)
    assert error.file == "x.npy"
    assert "no such file" in error.message.lower()


@pytest.mark.parametrize("size", [7, 40, 128, 527])
def test_truncated_npy(kjit, size):
    write_kernel(kjit, GOOD)
    path = kjit.folder / "x.npy"
    path.write_bytes(path.read_bytes()[:size])
    error = fail_to_run(kjit)
    assert error.file == "x.npy"
    assert "truncated" in error.name + error.message


def test_raising_kernel_writes_nothing(kjit):
    write_kernel(kjit, "x[0] = y[0] = 7\n    raise ValueError('after the stores')")
    error = fail_to_run(kjit)
    assert (error.file, error.line) == ("kernel.py", 5)
    assert "ValueError: after the stores" in error.message


def test_one_unwritable_output_stops_the_others(kjit):
    write_kernel(kjit, GOOD)
    error = fail(kjit, "run", "kernel.py", *LAUNCH, "inout:x.npy", "out:absent/y.npy:int32[2]")
    assert error.file == "absent/y.npy"


def test_raise_is_reported_with_its_line_and_thread(kjit, opt):
    result = kjit.run(
        """
        @cuda.jit(device=True)
        def checked(scratch):
            if scratch[0] < 0:
                raise ValueError("negative input")
            return scratch[0]

        @cuda.jit
        def k(x):
            i = cuda.grid(1)
            scratch = np.empty(i + 1, np.int32)
            scratch[0] = x[i]
            x[i] = checked(scratch)
        """,
        np.where(np.arange(8) == 6, -1, 1).astype(np.int32),
        grid=2,
        block=4,
        opt=opt,
        status=1,
    )
    assert result.error.source == 'raise ValueError("negative input")'
    assert "ValueError: negative input" in result.error.message
    assert "block (1, 0, 0)" in result.stderr
    assert "thread (2, 0, 0)" in result.stderr
    assert result.allocations == result.frees
    assert opt != 0 or result.allocations == 8
