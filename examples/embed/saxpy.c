/* Compiles a kernel from text and launches it, in C. */

#include <kjit/kjit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char source[] = "from numba import cuda\n"
                             "@cuda.jit\n"
                             "def saxpy(a, x, y):\n"
                             "    i = cuda.grid(1)\n"
                             "    if i < len(y):\n"
                             "        y[i] += a * x[i] + OFFSET\n";

static void check(kjit_error *error) {
  if (!error)
    return;
  fputs(kjit_error_text(error), stderr);
  kjit_error_free(error);
  exit(EXIT_FAILURE);
}

int main(void) {
  kjit_options *options;
  kjit_kernel *kernel;
  check(kjit_options_create(&options));
  check(kjit_options_define(options, "OFFSET", "0.5"));
  check(kjit_compile_text("saxpy.py", source, strlen(source), "saxpy",
                          "void(float32, float32[::1], float32[::1])", options,
                          &kernel));
  kjit_options_free(options);

  kjit_device *device;
  kjit_function *function;
  check(kjit_device_open(NULL, &device));
  check(kjit_load(device, kernel, &function));
  kjit_kernel_free(kernel);

  float a = 2;
  float values[2][4] = {{1, 2, 3, 4}, {10, 20, 30, 40}};
  kjit_buffer *buffer;
  check(kjit_allocate(device, sizeof values, &buffer));
  float *x = kjit_buffer_data(buffer);
  float *y = x + 4;
  check(kjit_copy(device, x, values, sizeof values, NULL));

  int64_t shape[] = {4};
  kjit_argument arguments[] = {{KJIT_FLOAT32, KJIT_SCALAR, &a, NULL, NULL},
                               {KJIT_FLOAT32, 1, x, shape, NULL},
                               {KJIT_FLOAT32, 1, y, shape, NULL}};
  kjit_config config = {{1, 1, 1}, {32, 1, 1}, 0, NULL};
  check(kjit_launch(function, &config, arguments, 3));
  check(kjit_copy(device, values[1], y, sizeof values[1], NULL));
  check(kjit_wait(device, NULL));
  printf("y[3] is %g on %s\n", values[1][3], kjit_device_name(device));

  kjit_buffer_free(buffer);
  kjit_function_free(function);
  kjit_device_free(device);
  return values[1][3] == 48.5F ? EXIT_SUCCESS : EXIT_FAILURE;
}
