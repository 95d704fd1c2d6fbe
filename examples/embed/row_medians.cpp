// A kernel that allocates, under a limit on the device's memory, and an error
// that it raises.

#include <iostream>
#include <kjit/kjit.hpp>

static const char *const source = R"py(
import numpy as np
from numba import cuda

@cuda.jit("void(float64[:, ::1], float64[::1])")
def row_medians(rows, medians):
    row = rows[cuda.grid(1)]
    if np.isnan(row).any():
        raise ValueError("a row has a NaN")
    medians[cuda.grid(1)] = np.median(row)
)py";

int main() try {
  kjit::Device device = kjit::Device::open();
  kjit::Resource memory = device.resource().withLimit(8 << 20).withStatistics();
  device.setResource(memory);
  device.setHeapBytes(1 << 20);
  kjit::Function function =
      device.load(kjit::Kernel::fromText("row_medians.py", source));

  double rows[2][3] = {{5, 1, 3}, {9, 8, 7}};
  double medians[2] = {};
  kjit::Buffer input = device.allocate(sizeof rows);
  kjit::Buffer output = device.allocate(sizeof medians);
  auto run = [&] {
    device.copy(input.data(), rows, sizeof rows);
    function.launch({1, 2}, kjit::Array(input.data<double>(), {2, 3}),
                    kjit::Array(output.data<double>(), {2}));
    device.copy(medians, output.data(), sizeof medians);
    device.wait();
  };
  run();
  std::cout << medians[0] << " and " << medians[1] << " on " << device.name()
            << ", with " << memory.counts().peak_bytes << " bytes\n";
  if (medians[0] != 3 || medians[1] != 8)
    return EXIT_FAILURE;

  rows[1][0] = std::stod("nan");
  try {
    run();
  } catch (const kjit::Error &error) {
    std::cout << error.what();
    bool isOurs = error.exception() && error.exception()->thread[0] == 1;
    return isOurs ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  return EXIT_FAILURE;
} catch (const kjit::Error &error) {
  std::cerr << error.what();
  return EXIT_FAILURE;
}
