"""Kernels that call other compilers' code. Without a GPU they are linked, but not run."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from stand_in import machine, needs_stand_in, stamps

from harness import DEVICE, find_ptxas, signature_of

INPUTS = Path(__file__).parent / "Inputs"

needs_gpu = pytest.mark.skipif(DEVICE != "cuda", reason="needs a GPU")

ADD = 'extern "C" __device__ int add(int *sum, int a, int b) { *sum = a + b + EXTRA; return 0; }\n'
CALLS_ADD = """
    add = cuda.declare_device("add", "int32(int32, int32)")

    @cuda.jit("void(int32[::1])")
    def kernel(x):
        x[0] = add(x[1], 2)
"""


def link(kjit, source, *files, sig=None, arch="sm_90", **call):
    """Links a cubin, as for another machine."""
    links = [word for file in files for word in ("--link", file)]
    options = ["--emit", "cubin", "-o", "linked.cubin", "--arch", arch, *links]
    return kjit("compile", kjit.write(source), *options, *["--sig", sig] * bool(sig), **call)


def linked(kjit):
    return (kjit.folder / "linked.cubin").read_bytes()


def link_and_run(kjit, source, *args, **options):
    """Gives the run's result, or None where there is no GPU."""
    link(kjit, source, sig=signature_of(*args))
    return kjit.run(source, *args, **options) if DEVICE == "cuda" else None


def with_links(source, *files):
    return source.replace('int32)")', f'int32)", link={list(map(str, files))})', 1)


def nvcc(folder, *options, source=ADD, extra=0):
    (folder / "add.cu").write_text(f"#define EXTRA {extra}\n{source}")
    compiler = Path(find_ptxas()).with_name("nvcc")
    subprocess.run([compiler, "-rdc=true", *options, "add.cu"], cwd=folder, check=True)


def ptx_of_add(version="7.8", arch="sm_75", extra=0):
    return f"""
        .version {version}
        .target {arch}
        .address_size 64
        .visible .global .b8 marks_{arch};
        .visible .func (.param .b32 status) add(.param .b64 sum, .param .b32 a, .param .b32 b) {{
            .reg .b32 %r<2>;
            .reg .b64 %rd;
            ld.param.b64 %rd, [sum];
            ld.param.b32 %r0, [a];
            ld.param.b32 %r1, [b];
            add.s32 %r0, %r0, %r1;
            add.s32 %r0, %r0, {extra};
            st.b32 [%rd], %r0;
            st.param.b32 [status], 0;
            ret;
        }}
    """


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with `add` in every format. Its PTX runs on any later GPU."""
    folder = tmp_path_factory.mktemp("built")
    nvcc(folder, "-arch=sm_90", "-c", "--keep")
    nvcc(folder, "-arch=sm_90", "-cubin")
    nvcc(folder, "-arch=sm_90", "-fatbin")
    nvcc(folder, "-arch=sm_90", "-ltoir", "-dlto")
    subprocess.run(["ar", "rcs", "add.a", "add.o"], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("kind", ["cu", "ptx", "cubin", "fatbin", "o", "a", "ltoir"])
def test_each_kind_links_and_a_damaged_one_is_refused(kjit, built, kind):
    x = np.int32([0, 40])
    if link_and_run(kjit, with_links(CALLS_ADD, built / f"add.{kind}"), x):
        assert x[0] == 42
    assert b".text.add\0" in linked(kjit)

    whole = (built / f"add.{kind}").read_bytes()
    for damaged in (whole[: len(whole) * 2 // 3], whole[:20], b"\0\1" * 64, b""):
        (kjit.folder / f"bad.{kind}").write_bytes(damaged)
        result = link(kjit, CALLS_ADD, f"bad.{kind}", status=1)
        assert result.error.name in ("bad-link-input", "link-failed", "nvrtc-failed")


@pytest.mark.slow
def test_cuda_cpp_uses_the_toolkits_headers_and_our_heap(kjit, opt):
    source = f"""
        import cffi
        ffi = cffi.FFI()
        halve = cuda.declare_device(
            "halve", "float32(float32, CPointer(int32))", link={str(INPUTS / "library.cu")!r}
        )

        @cuda.jit
        def kernel(x, calls):
            i = cuda.grid(1)
            x[i] = halve(x[i], ffi.from_buffer(calls))
    """
    x, calls = np.linspace(0, 1, 64, dtype=np.float32), np.zeros(1, np.int32)
    expected = x.astype(np.float16)
    if result := link_and_run(kjit, source, x, calls, block=64, opt=opt):
        np.testing.assert_array_equal(x, expected)
        assert calls[0] == result.allocations == 64
    assert b"NRT_module\0" in linked(kjit)


ABIS = f"""
    import cffi
    ffi = cffi.FFI()
    FILE = {str(INPUTS / "abis.cu")!r}
    widen = cuda.declare_device("widen", "int32(int8, uint8, int16, boolean)", FILE, abi="c")
    negate = cuda.declare_device("negate", int8(int8), FILE, abi="c")
    is_odd = cuda.declare_device("is_odd", "boolean(int64)", FILE, abi="c")
    half_sum = cuda.declare_device("half_sum", "float16(float16, float16)", FILE, abi="c")
    conjugate = cuda.declare_device("conjugate", "complex128(complex128)", FILE, abi="c")
    PAIR = "Tuple((int8, float64))(Tuple((int8, float64)))"
    swap = cuda.declare_device("swap", PAIR, FILE, abi="c")
    store = cuda.declare_device("store", "void(CPointer(float64), float64)", FILE, abi="c")
    last = cuda.declare_device("last", "float64(float64[:])", FILE, abi="c")
    numba_swap = cuda.declare_device("numba_swap", PAIR, FILE)
    numba_conjugate = cuda.declare_device("numba_conjugate", "complex128(complex128)", FILE)
    fill = cuda.declare_device("numba_fill", "void(float64[:], float64)", FILE)
    status = cuda.declare_device("numba_status", "void(int32)", FILE)

    @cuda.jit
    def kernel(out, n):
        out[0] = widen(-n, 200, -1000 * n, n > 0)
        out[1] = negate(n)
        out[2] = is_odd(n) + 2 * is_odd(n + 1)
        out[3] = half_sum(n, 0.5)
        out[4] = conjugate(complex(1, n)).imag
        out[5], out[6] = swap((int8(-n), 7.0))
        out[7], out[8] = numba_swap((int8(-n), 7.0))
        out[9] = numba_conjugate(complex(1, n)).imag
        fill(out[10:14:2], n)

        # What is read before a call is not what is read after it.
        shared = cuda.shared.array(3, float64)
        local = cuda.local.array(3, float64)
        made = np.zeros(n)
        shared[:] = local[:] = 1
        before = made + 1
        store(ffi.from_buffer(shared[2:]), 20)
        store(ffi.from_buffer(local), 30)
        fill(made, 40)
        out[14] = last(shared) + last(local[::-1]) + made[n - 1] + before[0]
        status(-2)
        status(n - 3)
"""


def test_each_kind_of_parameter_under_each_abi(kjit, opt):
    out = np.zeros(15)
    if link_and_run(kjit, ABIS, out, 3, opt=opt):
        assert out.tolist() == [-2802, -3, 1, 3.5, -3, 7, -3, 7, -3, -3, 3, 0, 3, 0, 91]


@needs_gpu
def test_a_status_becomes_an_error(kjit):
    error = kjit.run_error(ABIS, np.zeros(15), 8)
    assert "RuntimeError: 'numba_status' failed with status 5" in error.message
    assert error.source == "status(n - 3)"


OWN_RUNTIME = """
    extern "C" __device__ void *NRT_Allocate(size_t bytes) { return malloc(bytes); }
    extern "C" __device__ void NRT_Free(void *block) { free(block); }
    extern "C" __device__ void NRT_incref(void *) { __trap(); }
    extern "C" __device__ void NRT_decref(void *) { __trap(); }
"""
USES_RUNTIME = """
    extern "C" __device__ void *NRT_Allocate(size_t);
    extern "C" __device__ void NRT_Free(void *);
    extern "C" __device__ int add(int *sum, int a, int b) {
      auto *cell = static_cast<volatile int *>(NRT_Allocate(4));
      *cell = a + b;
      *sum = *cell;
      NRT_Free((void *)cell);
      return 0;
    }
"""
ALLOCATES_AND_CALLS = """
    add = cuda.declare_device("add", "int32(int32, int32)")

    @cuda.jit("void(int32[::1])")
    def kernel(x):
        made = np.full(x[1], 2, int32)
        x[0] = add(x[1], made[-1])
"""


@pytest.mark.parametrize("has_own", [False, True])
def test_linked_code_gets_our_runtime_unless_it_has_its_own(kjit, has_own):
    (kjit.folder / "own.cu").write_text(OWN_RUNTIME * has_own)
    (kjit.folder / "uses.cu").write_text(USES_RUNTIME)
    source, x = with_links(ALLOCATES_AND_CALLS, "own.cu", "uses.cu"), np.int32([0, 40])
    if result := link_and_run(kjit, source, x, opt=0):
        assert (x[0], result.allocations) == (42, 1 if has_own else 2)


def test_half_of_another_runtime_is_not_mixed_with_ours(kjit):
    (kjit.folder / "own.cu").write_text(OWN_RUNTIME.splitlines()[1])
    (kjit.folder / "uses.cu").write_text(USES_RUNTIME)
    error = link(kjit, ALLOCATES_AND_CALLS, "own.cu", "uses.cu", status=1).error
    assert error.name == "mixed-runtimes"
    assert "its own NRT_Allocate, but relies on kjit's NRT_Free" in error.message


@pytest.mark.parametrize(
    ("arch", "expected"),
    [("sm_75", "sm_75"), ("sm_89", "sm_80"), ("sm_90", "sm_90"), ("sm_90a", "sm_90a")],
)
def test_the_best_build_that_fits_is_taken(kjit, arch, expected):
    files = []
    for index, built_for in enumerate(["sm_80", "sm_90a", "sm_75", "sm_100", "sm_90"]):
        files.append(kjit.folder / f"build{index}.ptx")
        files[-1].write_text(ptx_of_add("8.6", built_for))
    link(kjit, CALLS_ADD, *files, arch=arch)
    assert set(re.findall(rb"marks_(\w+)\0", linked(kjit))) == {expected.encode()}


def test_cubins_are_chosen_by_contents_and_objects_by_name(kjit, built):
    (kjit.folder / "old.ptx").write_text(ptx_of_add())
    for arch, takes_ptx in ("sm_90", False), ("sm_80", True), ("sm_100", True):
        link(kjit, CALLS_ADD, built / "add.cubin", "old.ptx", arch=arch)
        assert (b"marks_" in linked(kjit)) == takes_ptx

    for name in ("add.sm_90.o", "add.sm_120.o"):
        shutil.copy(built / "add.o", kjit.folder / name)
    link(kjit, CALLS_ADD, "add.sm_120.o", "add.sm_90.o")

    error = link(kjit, CALLS_ADD, built / "add.cubin", arch="sm_80", status=1).error
    assert error.name == "link-arch-mismatch"
    assert "built for sm_90, which does not fit sm_80" in error.message


@needs_stand_in
def test_what_is_newer_than_the_driver_reaches_it_as_a_cubin(kjit):
    major, minor = map(int, re.search(r"nvJitLink +(\d+)\.(\d+)", kjit("doctor").stdout).groups())
    loaded, x = kjit.folder / "loaded", np.int32([0, 40])

    def run(driver, version, **variables):
        (kjit.folder / "add.ptx").write_text(ptx_of_add(version))
        env = machine(driver, STAND_IN_MODULES=loaded, **variables)
        loaded.unlink(missing_ok=True)
        kjit.run(with_links(CALLS_ADD, "add.ptx"), x, env=env)
        return loaded.read_text(errors="replace")

    assert run(f"{major}.0", {12: "8.3", 13: "9.0"}[major]).startswith("\x7fELF")
    # The driver links if it is the newer, or could not load what nvJitLink makes.
    for driver in (f"{major}.{minor + 1}", "11.8"):
        assert stamps(run(driver, "7.8"))[0][0] == "sm_90"


@needs_stand_in
def test_what_nothing_can_link_is_refused_before_the_driver_sees_it(kjit):
    (kjit.folder / "add.ptx").write_text(ptx_of_add("8.0"))
    (kjit.folder / "add.cu").write_text(ADD)
    env = machine("11.8", STAND_IN_MODULES="loaded")
    for file, cause in ("add.ptx", "'add.ptx' is PTX 8.0"), ("add.cu", "NVRTC writes the PTX"):
        error = kjit.run_error(with_links(CALLS_ADD, file), np.int32([0, 0]), env=env)
        assert error.name == "no-linker"
        assert cause in error.message
        assert "update the driver to CUDA" in error.message
    assert not (kjit.folder / "loaded").exists()


@needs_gpu
@pytest.mark.skipif("KJIT_NEWER_PTX" not in os.environ, reason="needs KJIT_NEWER_PTX")
def test_ptx_newer_than_the_real_driver_runs(kjit):
    """KJIT_NEWER_PTX is a version that the driver refuses, and nvJitLink takes."""
    (kjit.folder / "add.ptx").write_text(ptx_of_add(os.environ["KJIT_NEWER_PTX"]))
    x = np.int32([0, 40])
    kjit.run(with_links(CALLS_ADD, "add.ptx"), x)
    assert x[0] == 42


def test_the_cpu_device_refuses(kjit):
    error = kjit.run_error(CALLS_ADD, np.int32([0, 0]), env={"KJIT_DEVICE": "cpu"})
    assert (error.name, error.source) == ("needs-gpu", "x[0] = add(x[1], 2)")


def test_nvrtcs_log_is_in_the_error_and_the_warning(kjit):
    (kjit.folder / "add.cu").write_text(ADD)
    result = link(kjit, CALLS_ADD, "add.cu", status=1)
    assert result.error.name == "nvrtc-failed"
    assert 'add.cu(1): error: identifier "EXTRA" is undefined' in result.stderr

    (kjit.folder / "near").mkdir()
    (kjit.folder / "near/extra.h").write_text("#define EXTRA 0\n__device__ void f() { int no; }\n")
    (kjit.folder / "near/add.cu").write_text('#include "extra.h"\n' + ADD)
    result = link(kjit, CALLS_ADD, "near/add.cu")
    assert [warning.name for warning in result.warnings] == ["nvrtc-warning"]
    assert "never referenced" in result.stderr


def test_the_linker_s_errors_come_with_a_remedy(kjit, built):
    result = link(kjit, CALLS_ADD, status=1)
    assert result.error.name == "link-failed"
    assert "Undefined reference to 'add'" in result.stderr
    assert 'extern "C"' in result.error.message

    (kjit.folder / "add.ptx").write_text(ptx_of_add())
    under_c = CALLS_ADD.replace('int32)")', 'int32)", abi="c")')
    for file in ("add.ptx", built / "add.fatbin"):
        assert "check the signature" in link(kjit, under_c, file, status=1).error.message
    twice = link(kjit, CALLS_ADD, "add.ptx", built / "add.o", status=1)
    assert "Multiple definition of 'add'" in twice.stderr
    assert link(kjit, CALLS_ADD, "add.h", status=1).error.name == "unknown-link-kind"
    assert link(kjit, CALLS_ADD, "none.o", status=1).error.name == "link-file-missing"


def test_a_file_may_hold_the_code_or_leave_its_path_to_the_command(kjit):
    source = f"""
        import os
        CODE = cuda.PTXSource({ptx_of_add()!r})
        add = cuda.declare_device("add", sig="int32(int32, int32)", link=[os.getenv("FILE")])

        @cuda.jit("void(int32[::1])", link=[CODE, cuda.CUSource("")], lto=True, max_registers=32)
        def kernel(x):
            x[0] = add(x[1], 2)
    """
    link(kjit, source)
    assert b"marks_sm_75" in linked(kjit)


@pytest.mark.parametrize(
    ("declaration", "call", "name", "words"),
    [
        ('"f", "(int32,)"', "f(1)", "bad-external", "with a result"),
        ('"f", "void()", abi="d"', "f()", "bad-external", "'numba' or 'c'"),
        ('"f", "void()", 3', "f()", "bad-external", "link takes paths"),
        ('"f", "void()", name="g"', "f()", "bad-external", "takes the arguments"),
        ('"a b", "void()"', "f()", "bad-external", "is not a symbol"),
        ('"kernel", "void()"', "f()", "bad-external", "is taken by the function"),
        ('"g", "void(int32)"', "f(1); g()", "bad-external", "another signature"),
        ('"f", "void(int32)"', "f()", "signature-mismatch", "takes 1 argument"),
        ('"f", "void(int32)"', "f(x)", "signature-mismatch", "argument 1 of 'f'"),
        ('"f", "void(int32[::1])"', "f(x[::2])", "signature-mismatch", "argument 1 of 'f'"),
        ('"f", "int32[:]()"', "f()", "unsupported", "cannot return"),
    ],
)
def test_refusals(kjit, declaration, call, name, words):
    source = f"""
        f = cuda.declare_device({declaration})
        g = cuda.declare_device("g", "void()")

        @cuda.jit("void(int32[::1])")
        def kernel(x):
            {call}
    """
    error = kjit.compile_error(source)
    assert (error.name, words in error.message) == (name, True), error.message
