"""PTX that is too large in some way is refused, and never left for the assembler to refuse."""

import numpy as np
import pytest

ARRAY_BYTES = 56


def with_parameters(total_bytes):
    arrays, rest = divmod(total_bytes, ARRAY_BYTES)
    types = ["float64[::1]"] * arrays + ["int32"] * (rest // 4)
    names = ", ".join(f"a{index}" for index in range(len(types)))
    return f"@cuda.jit('void({', '.join(types)})')\ndef k({names}):\n    a0[0] = 1\n"


@pytest.mark.parametrize(("size", "version"), [(4352, "7.8"), (4356, "8.1"), (32764, "8.1")])
def test_many_parameters_raise_the_ptx_version(kjit, size, version):
    ptx = kjit.compile(with_parameters(size), env={"KJIT_DRIVER_VERSION": "12.1"})
    assert kjit.assemble(ptx)
    words = ("compile", kjit.write(with_parameters(size)), "--arch", "sm_90", "--ptx-version")
    assert f".version {version}" in kjit(*words, version).stdout
    if version != "7.8":
        assert kjit(*words, "8.0", status=1).error.name == "target-lacks-feature"


@pytest.mark.parametrize(
    ("arch", "driver", "remedy"),
    [("sm_90", "12.0", "update the driver to CUDA 12.1"), ("sm_60", "12.4", "compile for sm_70")],
)
def test_many_parameters_need_a_newer_target(kjit, arch, driver, remedy):
    error = kjit.compile_error(
        with_parameters(4356), arch=arch, env={"KJIT_DRIVER_VERSION": driver}
    )
    assert error.name == "target-lacks-feature"
    assert remedy in error.message
    assert error.line


def test_too_many_parameters(kjit):
    error = kjit.compile_error(with_parameters(32768))
    assert error.name == "too-many-parameters"
    assert "32768 bytes" in error.message


def test_a_launch_with_many_parameters(kjit):
    first, other = np.zeros(1), np.ones(1)
    kjit.run(with_parameters(100 * ARRAY_BYTES), first, *[other] * 99)
    assert first[0] == 1


def test_merged_threads_add_no_parameter_that_does_not_fit(kjit):
    source = with_parameters(4352).replace("a0[0] = 1", "a0[cuda.grid(1)] = a1[cuda.grid(1)]")
    facts = "small,disjoint,aligned,block=256,large-grid"
    words = ("--arch", "sm_90", "--ptx-version", "7.8", "--assume", facts)
    assert kjit.assemble(kjit("compile", kjit.write(source), *words).stdout)


@pytest.mark.parametrize(
    ("arrays", "fits"),
    [
        ([(49152, 1024)], True),
        ([(24576, 128), (24576, 1024)], True),
        ([(49136, 1), (16, 1)], True),
        ([(49148, 1), (4, 1)], False),
        ([(16, 1), (49136, 1024)], False),
    ],
)
def test_the_padding_of_shared_arrays_counts(kjit, arrays, fits):
    source = "@cuda.jit('void(uint8[::1], int64)')\ndef k(out, i):\n"
    for size, alignment in arrays:
        source += f"    a = cuda.shared.array({size}, uint8, alignment={alignment})\n"
        source += "    a[i] = 1; cuda.syncthreads(); out[0] += a[i + 1]\n"
    if fits:
        assert kjit.assemble(kjit.compile(source))
    else:
        assert kjit.compile_error(source).name == "too-much-shared-memory"
