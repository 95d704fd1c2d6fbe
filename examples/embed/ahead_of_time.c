/* Launches a kernel that was compiled at build time, with the driver alone. */

#include "kernels.h"

#include <stdio.h>
#include <stdlib.h>

static void check(CUresult result) {
  if (result == CUDA_SUCCESS)
    return;
  fprintf(stderr, "the driver gave error %d\n", (int)result);
  exit(EXIT_FAILURE);
}

int main(void) {
  if (cuInit(0) != CUDA_SUCCESS) {
    puts("there is no GPU");
    return 77;
  }
  CUdevice gpu;
  CUcontext context;
  check(cuDeviceGet(&gpu, 0));
  check(cuDevicePrimaryCtxRetain(&context, gpu));
  check(cuCtxSetCurrent(context));

  float values[2][3] = {{1, 2, 3}, {4, 5, 6}};
  CUdeviceptr memory;
  check(cuMemAlloc(&memory, sizeof values));
  check(cuMemcpyHtoD(memory, values, sizeof values));

  kernels_module module;
  check(kernels_load(&module));
  kjit_grid grid = {{1, 1, 1}, {32, 1, 1}, 0, NULL};
  kjit_float32_2c matrix = {(float *)memory, {2, 3}};
  check(kernels_launch_scale_rows(&module, grid, matrix, 10));
  check(cuMemcpyDtoH(values, memory, sizeof values));
  printf("%g %g %g\n", values[1][0], values[1][1], values[1][2]);

  check(kernels_unload(&module));
  check(cuMemFree(memory));
  check(cuDevicePrimaryCtxRelease(gpu));
  return values[1][1] == 5 && values[1][2] == 60 ? EXIT_SUCCESS : EXIT_FAILURE;
}
