"""The disk cache, shared by processes."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from processes import BUILD, run, write

KERNEL = """
    from numba import cuda
    from helper import step

    SCALE = 1

    @cuda.jit("void(int64[::1])")
    def k(out):
        out[0] = step(SCALE)
"""
HELPER = """
    from numba import cuda

    @cuda.jit(device=True)
    def step(x):
        return x * 1000 + {}
"""


@pytest.fixture
def variables(tmp_path):
    return {"KJIT_CACHE": None, "KJIT_CACHE_DIR": tmp_path / "cache"}


def entries(variables):
    return {path: path.stat().st_ino for path in variables["KJIT_CACHE_DIR"].glob("*/*")}


def test_eight_processes_get_their_own_code_and_never_stale_code(tmp_path, variables):
    source = write(tmp_path / "k.py", KERNEL)

    def compile_with(scale, *flags):
        flags = flags or ("--arch", "sm_80")
        command = [BUILD / "bin/kjit", "compile", source, f"-DSCALE={scale}", *flags]
        return run(*command, env=variables).stdout

    scales = [7, 8, 9, 7] * 4
    for added in (11, 22):
        write(tmp_path / "helper.py", HELPER.format(added))
        with ThreadPoolExecutor(8) as pool:
            for scale, ptx in zip(scales, pool.map(compile_with, scales), strict=True):
                assert f" {scale}0{added};" in ptx
    before = entries(variables)
    assert len(before) == 6
    assert " 7022;" in compile_with(7) and entries(variables) == before

    assert ".target sm_90" in compile_with(7, "--arch", "sm_90")
    assert ".version 8.1" in compile_with(7, "--arch", "sm_80", "--ptx-version", "8.1")
    assert compile_with(7, "--arch", "sm_80", "-O0") != compile_with(7)


def test_a_captured_value_is_part_of_the_key(tmp_path, variables):
    program = """
        import sys
        import numpy as np
        from kjit import cuda

        TABLE = np.arange(100) * int(sys.argv[1])

        @cuda.jit
        def k(out):
            out[0] = TABLE[out[0]]

        k[1, 1](out := np.array([50]))
        print(out[0])
    """
    script = write(tmp_path / "main.py", program)
    results = [run(sys.executable, script, n, env=variables).stdout for n in (1, 2, 1)]
    assert list(map(int, results)) == [50, 100, 50] and len(entries(variables)) == 2


def test_a_changed_linked_file_is_linked_again(tmp_path, variables):
    source = write(
        tmp_path / "k.py",
        """
        from numba import cuda

        value = cuda.declare_device("value", "int32()", abi="c")

        @cuda.jit("void(int32[::1])")
        def k(out):
            out[0] = value()
        """,
    )
    library = write(
        tmp_path / "value.cu", '#include "value.h"\nextern "C" __device__ int value() { return N; }'
    )
    cubins = []
    for number in (1, 2, 1):
        write(tmp_path / "value.h", f"#define N {number}")
        flags = [
            "--link",
            library,
            "--arch",
            "sm_80",
            "--emit",
            "cubin",
            "-o",
            tmp_path / "k.cubin",
        ]
        run(BUILD / "bin/kjit", "compile", source, *flags, env=variables)
        cubins.append((tmp_path / "k.cubin").read_bytes())
    assert cubins[0] == cubins[2] != cubins[1] and len(entries(variables)) == 3
