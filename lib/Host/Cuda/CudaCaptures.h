#ifndef KJIT_LIB_HOST_CUDA_CUDACAPTURES_H
#define KJIT_LIB_HOST_CUDA_CUDACAPTURES_H

#include "kjit/Cuda/Driver.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace kjit {

class CudaContext;

/// The graphs that kjit has seen a context's streams capture. The driver has no
/// way to ask for the others. The context must be current for each call.
class CudaCaptures {
public:
  explicit CudaCaptures(const CudaContext &context) : context(context) {}

  /// The id of the capture that `stream` is in, or 0.
  uint64_t of(CUstream stream);
  /// If `stream` is capturing, its graph keeps `object`, as do the graph's
  /// copies and executables. The last of them retires it.
  void keep(CUstream stream, const std::shared_ptr<const void> &object);

  /// False if `isUnderway` is. It needs no context.
  bool mayBeUnderway() const { return hasAny.load(std::memory_order_relaxed); }
  bool isUnderway();
  /// Gives back what it has of the driver's.
  void forgetAll();

private:
  struct Kept;
  struct Capture {
    uint64_t id;
    /// A stream of ours that is in the capture until that ends. The user's may
    /// be destroyed by then, and could not be asked.
    CUstream witness;
    std::weak_ptr<Kept> kept;
  };

  void watch(uint64_t id, CUstream stream, CUgraph graph);
  /// For these two the caller holds `mutex`.
  Capture *find(uint64_t id);
  void forgetEnded();

  const CudaContext &context;
  std::mutex mutex;
  std::vector<Capture> captures;
  std::atomic<bool> hasAny = false;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_CUDACAPTURES_H
