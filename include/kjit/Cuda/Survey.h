// What this machine has of CUDA, for a person to read.

#ifndef KJIT_CUDA_SURVEY_H
#define KJIT_CUDA_SURVEY_H

#include "kjit/Target/Target.h"

#include <string>
#include <vector>

namespace kjit::cuda {

struct Survey {
  struct Gpu {
    std::string name;
    Arch capability;
  };

  struct Part {
    std::string name;
    /// Each is empty if it is not known.
    std::string version;
    std::string path;
    /// Why it cannot be used, and the remedy.
    std::string problem;
  };

  Part driver;
  std::vector<Gpu> gpus;
  /// Why there is none, although there is a driver.
  std::string gpuProblem;
  std::vector<Part> components;
};

/// Initialises the driver, and loads or runs each tool. It throws no `Error`.
KJIT_EXPORT Survey survey();

} // namespace kjit::cuda

#endif // KJIT_CUDA_SURVEY_H
