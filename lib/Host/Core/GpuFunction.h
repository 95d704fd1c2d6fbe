#ifndef KJIT_LIB_HOST_CORE_GPUFUNCTION_H
#define KJIT_LIB_HOST_CORE_GPUFUNCTION_H

#include "kjit/Host/Core/Loader.h"

namespace kjit {

/// How the real blocks of one launch fill a GPU.
struct Occupancy {
  /// What one multiprocessor has room for.
  struct Room {
    int64_t threads;
    int64_t blocks;
    int64_t registers;
    int64_t sharedBytes;
  };

  int64_t multiprocessors;
  Room room;
  /// The blocks that one multiprocessor holds at once.
  int64_t blocksOnEach;
  /// Of a block, with what kjit has added.
  int64_t sharedBytes;
};

class GpuFunction : public Function {
public:
  /// Checks `config` as a launch does.
  virtual Occupancy occupancy(const LaunchConfig &config) = 0;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CORE_GPUFUNCTION_H
