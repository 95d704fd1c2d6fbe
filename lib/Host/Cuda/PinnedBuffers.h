#ifndef KJIT_LIB_HOST_CUDA_PINNEDBUFFERS_H
#define KJIT_LIB_HOST_CUDA_PINNEDBUFFERS_H

#include "CudaContext.h"

#include <array>

namespace kjit {

/// The pinned memory that a context's staged copies pass through, with a stream
/// of their own. The context must be current for each call.
class PinnedBuffers {
public:
  static constexpr unsigned count = 16;
  static constexpr size_t bytesEach = size_t(2) << 20;

  /// Throws `Error` if the system or the driver refuses.
  explicit PinnedBuffers(const CudaContext &context);

  std::byte *data(unsigned buffer) const {
    return memory.get() + buffer * bytesEach;
  }
  /// Starts a copy between `buffer` and the device. They end in their order.
  void startTransfer(unsigned buffer, uint64_t to, uint64_t from, size_t bytes);
  bool isTransferDone(unsigned buffer) { return transfers[buffer]->isDone(); }
  /// Waits for them all, and ignores failure.
  void drain() const { driver.streamSynchronize.unchecked(stream.get()); }

private:
  const cuda::Driver &driver;
  std::shared_ptr<std::byte> memory;
  std::shared_ptr<CUstream_st> stream;
  std::array<std::unique_ptr<Event>, count> transfers;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_PINNEDBUFFERS_H
