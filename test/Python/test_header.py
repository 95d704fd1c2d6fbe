"""`--emit header`, against a driver that prints what it is given."""

import pytest

from processes import BUILD, cuda_headers, run, write

KERNELS = """
    from numba import cuda

    @cuda.jit("void(float64[:, ::1], int16[::1, :], uint8[:], complex64, bool, int8)")
    def größe(int, ü, é, switch, module, grid):
        int[0, 0] = ü[0, 0] + é[0] + switch.imag + module + grid

    @cuda.jit("void()")
    def load():
        pass
"""

PROGRAM = r"""
    #include "2 my-kernels.h"
    #include "2 my-kernels.h"
    #include <stdio.h>
    #include <string.h>

    CUresult cuModuleLoadData(CUmodule *module, const void *code) {
      return strstr((const char *)code, ".entry load") ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
    }
    CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
      *function = (CUfunction)name;
      return CUDA_SUCCESS;
    }
    CUresult cuModuleUnload(CUmodule module) { return CUDA_SUCCESS; }
    CUresult cuFuncSetAttribute(CUfunction f, CUfunction_attribute a, int v) {
      return CUDA_SUCCESS;
    }
    CUresult cuLaunchKernel(CUfunction f, unsigned x, unsigned y, unsigned z, unsigned i,
                            unsigned j, unsigned k, unsigned shared, CUstream s, void **p,
                            void **extra) {
      printf("%s %u %u %u %u %u %u %u\n", (const char *)f, x, y, z, i, j, k, shared);
      for (int slot = 0; slot < 25; ++slot)
        printf("%ld ", (long)*(int64_t *)p[slot]);
      printf("%g %g %d %d\n", *(float *)p[25], *(float *)p[26], *(char *)p[27], *(int8_t *)p[28]);
      return CUDA_SUCCESS;
    }

    int main(void) {
      k2_my_kernels_module module;
      kjit_grid grid = {{1, 2, 3}, {4, 5, 6}, 7, NULL};
      kjit_float64_2c a = {(double *)64, {2, 3}};
      kjit_int16_2f b = {(int16_t *)128, {4, 5}};
      kjit_uint8_1s c = {(uint8_t *)256, {6}, {-2}};
      kjit_complex64 z = {1.5f, 2.5f};
      return k2_my_kernels_load(&module) ||
             k2_my_kernels_launch_gr_C3_B6_C3_9Fe(&module, grid, a, b, c, z, true, -3);
    }
"""


@pytest.mark.parametrize("language", ["-xc -std=c99", "-xc++ -std=c++11"])
def test_a_launcher_passes_the_kernel_abi(tmp_path, language):
    source = write(tmp_path / "k.py", KERNELS)
    header = tmp_path / "2 my-kernels.h"
    run(BUILD / "bin/kjit", "compile", source, "--arch", "sm_80", "--emit", "header", "-o", header)
    flags = [*language.split(), "-Wall", "-pedantic", "-Werror", "-isystem", cuda_headers()]
    run("cc", *flags, write(tmp_path / "main.c", PROGRAM), "-o", tmp_path / "main")
    assert run(tmp_path / "main").stdout.splitlines() == [
        "gr_C3_B6_C3_9Fe 1 2 3 4 5 6 7",
        "0 0 6 8 64 2 3 24 8 0 0 20 2 128 4 5 2 8 0 0 6 1 256 6 -2 1.5 2.5 1 -3",
    ]
