#ifndef KJIT_HOST_KEPTARRAYS_H
#define KJIT_HOST_KEPTARRAYS_H

#include "kjit/Host/Core/Array.h"

namespace kjit {

/// The arrays that a device's kernels have kept with `cuda.heap.keep`. Each
/// call first waits as `Device::synchronize` does, and throws `Error` for a
/// handle that is released or was never one. Threads may share it.
class KJIT_EXPORT KeptArrays {
public:
  struct View {
    ArrayView array;
    /// Keeps the memory allocated, even past the handle's release.
    Buffer reference;
  };

  explicit KeptArrays(std::shared_ptr<Device> device);

  /// It holds only until the handle is released.
  ArrayView find(int64_t handle) const;
  View view(int64_t handle) const;
  HostArray copy(int64_t handle) const;
  /// Skips zeros. If some handles are bad, it still releases the others.
  void release(std::span<const int64_t> handles) const;

private:
  struct State;
  std::shared_ptr<State> state;
};

} // namespace kjit

#endif // KJIT_HOST_KEPTARRAYS_H
