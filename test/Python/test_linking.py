"""Linking from Python. Without a GPU, kernels are linked but not run."""

import io
import os
import pickle
import re
import sys
import tomllib

import numpy as np
import pytest

from kjit import cuda
from kjit.cuda.cudadrv import nvrtc
from kjit.cuda.cudadrv.driver import LinkerError
from processes import BUILD, ROOT, run, write

STAND_IN = BUILD / "test/Helpers/stand-in"
ON_GPU = os.environ.get("KJIT_DEVICE") == "cuda"

needs_gpu = pytest.mark.skipif(not ON_GPU, reason="needs a GPU")
needs_stand_in = pytest.mark.skipif(not STAND_IN.exists(), reason="needs a build folder")

TWICE = 'extern "C" __device__ int twice(int *r, int x) { *r = 2 * x; return 0; }'


MMA = """
#include <mma.h>
extern "C" __device__ int zero(float *tile) {
  using namespace nvcuda::wmma;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0.0f);
  store_matrix_sync(tile, sums, 16, mem_row_major);
  return 0;
}
"""


def test_the_headers_for_tensor_cores():
    assert "wmma.store" in str(nvrtc.compile(MMA, "zero.cu", (8, 0))[0].code)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    # These wheels hold crt/mma.h.
    for extra, wheel in ("cu12", "nvidia-cuda-nvcc-cu12"), ("cu13", "nvidia-cuda-crt"):
        assert any(name.startswith(wheel) for name in extras["optional-dependencies"][extra])


def link_and_run(kernel, *args):
    """Whether it ran."""
    overload = kernel.compile(tuple(map(cuda.types.typeof, args)))
    assert overload.get_cubin(cc=(9, 0)).startswith(b"\x7fELF")
    if ON_GPU:
        kernel[1, 1](*args)
    return ON_GPU


def calling(function, **options):
    @cuda.jit(**options)
    def kernel(x):
        x[0] = function(x[0])

    return kernel


def on_stand_in(tmp_path, program, version, capability=90, **env):
    env |= {"LD_LIBRARY_PATH": STAND_IN, "KJIT_DEVICE": "cuda"}
    env |= {"STAND_IN_VERSION": version, "STAND_IN_CAPABILITY": capability}
    return run(sys.executable, write(tmp_path / "program.py", program), env=env)


@pytest.mark.parametrize("form", ["text", "stream", "path", "ptx", "ltoir", "pickled"])
@pytest.mark.parametrize("lto", [False, True])
def test_code_in_each_form(tmp_path, form, lto):
    link = {
        "text": lambda: cuda.CUSource(TWICE),
        "stream": lambda: {cuda.CUSource(io.StringIO(TWICE))},
        "path": lambda: write(tmp_path / "twice.cu", TWICE),
        "ptx": lambda: cuda.PTXSource(nvrtc.compile(TWICE, "t.cu", (7, 5))[0].code),
        "ltoir": lambda: cuda.LTOIR(nvrtc.compile(TWICE, "t.cu", (7, 5), ltoir=True)[0].code),
        "pickled": lambda: [cuda.CUSource(TWICE), cuda.CUSource(TWICE.encode())],
    }[form]()
    twice = cuda.declare_device("twice", "int32(int32)", link=link)
    if form == "pickled":
        twice = pickle.loads(pickle.dumps(twice))
    x = np.int32([21])
    if link_and_run(calling(twice, lto=lto), x):
        assert x[0] == 42


def test_cuda_cpp_calls_our_device_functions():
    def negate(x):
        return -x

    def checked_total(n):
        if n < 0:
            raise ValueError("negative")
        return np.ones(n, np.int32).sum()

    caller = """
        extern "C" __device__ signed char negate(signed char);
        extern "C" __device__ int checked_total(int *, int);
        extern "C" __device__ int caller(int n) {
          int total = 0, ignored;
          int failed = checked_total(&total, n), refused = checked_total(&ignored, -n);
          return failed || !refused ? 0 : 1000 * total + negate(n);
        }
    """
    link = [
        cuda.CUSource(caller),
        cuda.PTXSource(cuda.compile(negate, "int8(int8)")[0]),
        cuda.PTXSource(cuda.compile(checked_total, "int32(int32)", abi="numba")[0]),
    ]
    function = cuda.declare_device("caller", "int32(int32)", link=link, abi="c")

    @cuda.jit
    def kernel(x):
        assert x[0] > 0
        x[0] = function(x[0])

    x = np.int32([7])
    if link_and_run(kernel, x):
        assert x[0] == 6993


@needs_gpu
def test_linked_state_is_one_whatever_the_launch():
    code = cuda.CUSource('__device__ int n; extern "C" __device__ int next() { return ++n; }')
    count = cuda.declare_device("next", "int32()", link=code, abi="c")

    @cuda.jit
    def kernel(x, y):
        x[0] = count()

    x, y = cuda.device_array(1), cuda.device_array(1)
    kernel[1, 1](x, y)
    kernel[1, 1](x, x)
    assert x[0] == 2


@pytest.mark.skipif(ON_GPU, reason="is about the CPU device")
def test_the_cpu_device_refuses():
    kernel = calling(cuda.declare_device("twice", "int32(int32)", link=cuda.CUSource(TWICE)))
    with pytest.raises(cuda.CudaSupportError, match="the CPU device cannot call 'twice'"):
        kernel[1, 1](np.int32([1]))


def test_faults_have_their_own_classes():
    def link(code):
        link_and_run(calling(cuda.declare_device("twice", "int32(int32)", code)), np.int32([1]))

    with pytest.raises(nvrtc.NvrtcError, match='"oops" is undefined'):
        link(cuda.CUSource(TWICE.replace("2", "oops")))
    with pytest.raises(LinkerError, match="Undefined reference to 'twice'"):
        link(cuda.CUSource(""))
    with pytest.raises(LinkerError, match=r"none\.cu not found"):
        link("none.cu")
    with pytest.raises(TypeError, match="Expected path to file or a LinkableCode"):
        link(TWICE.encode())
    with pytest.raises(TypeError, match="give it text or bytes"):
        link(cuda.Cubin(3))
    with pytest.warns(UserWarning, match="never referenced"):
        link(cuda.CUSource(TWICE.replace("{", "{ int no;")))


def test_nvrtc_alone():
    code, log = nvrtc.compile("#include <nrt.cuh>\n" + TWICE, "twice.cu", (9, 0, "a"))
    assert (code.code_type, log) == ("ptx", "")
    assert b".target sm_90a" in code.code
    with pytest.raises(nvrtc.NvrtcError, match="open source file"):
        nvrtc.compile("#include <none.h>", "none.cu", (8, 0))
    with pytest.raises(cuda.cudadrv.error.CCSupportError):
        nvrtc.compile("", "old.cu", (2, 0))


def test_compile_all_gives_what_is_linked_too():
    twice = cuda.declare_device("twice", "int32(int32)", link=cuda.CUSource(TWICE))
    (own, linked), _ = cuda.compile_all(lambda x: twice(x), "int32(int32)", output="ptx")
    assert re.search(r"\.extern \.func .* twice", own)
    assert re.search(r"\.visible \.func .* twice", linked)


@needs_stand_in
@pytest.mark.parametrize("version", [11080, 12040])
def test_callbacks_follow_each_module(tmp_path, version):
    program = """
        import gc
        from kjit import cuda

        events = []
        code = cuda.PTXSource(
            ".version 7.8\\n.target sm_75\\n",
            setup_callback=lambda loaded: events.append(("setup", loaded.handle)),
            teardown_callback=lambda loaded: events.append(("teardown", loaded.handle)),
        )
        kernel = cuda.jit(link=[code, code])(lambda x: None)
        for value in 1, 2, 1.5:
            kernel[1, 1](value)
        assert [name for name, _ in events] == ["setup"] * 2
        cuda.current_context().reset()
        assert sorted(events[2:]) == sorted(("teardown", handle) for _, handle in events[:2])
        kernel[1, 1](1)
        del kernel
        gc.collect()
        assert [name for name, _ in events[4:]] == ["setup", "teardown"]
    """
    on_stand_in(tmp_path, program, version, KJIT_NVJITLINK=None)


@needs_stand_in
def test_pascal_with_an_old_driver_fills_a_slice(tmp_path):
    program = """
        import numpy as np
        from kjit import cuda

        d = cuda.to_device(np.arange(10))
        d[:5] = 99
        d[::2] = 99
    """
    toolkit = write(tmp_path / "ptxas", "#!/bin/sh\necho 'Cuda tools, release 12.4, V12.4.131'\n")
    toolkit.chmod(0o755)
    loaded = tmp_path / "loaded.ptx"
    on_stand_in(tmp_path, program, 12000, 61, STAND_IN_MODULES=loaded, KJIT_PTXAS=toolkit)
    modules = re.split(r"(?m)^(?=\.version)", loaded.read_text())[1:]
    assert modules
    for module in modules:
        assert module.startswith(".version 8.0\n.target sm_61")
        if (ptxas := BUILD / "assemblers/12.0/ptxas").exists():
            run(ptxas, "-arch=sm_61", write(loaded, module), "-o", tmp_path / "cubin")
