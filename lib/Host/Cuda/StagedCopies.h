#ifndef KJIT_LIB_HOST_CUDA_STAGEDCOPIES_H
#define KJIT_LIB_HOST_CUDA_STAGEDCOPIES_H

#include "PinnedBuffers.h"

namespace kjit {

/// Large copies between pageable memory and a GPU. The driver passes those
/// through pinned memory on one thread, which is slower than the link.
class StagedCopies {
public:
  /// Less does not repay starting the threads.
  static constexpr size_t leastBytes = size_t(8) << 20;
  /// Pinning costs what staging saves on about so much. So it waits until large
  /// copies have come to that in all.
  static constexpr size_t bytesBeforePinning = size_t(128) << 20;
  /// Both count the caller's.
  static constexpr unsigned leastThreads = 2;
  static constexpr unsigned mostThreads = 12;

  explicit StagedCopies(const CudaContext &context) : context(context) {}

  /// Does the whole copy after the stream's work so far, or else none of it,
  /// and returns false. The context is current, and `stream` is not capturing.
  bool tryCopy(uint64_t to, uint64_t from, size_t bytes, StreamHandle stream);

private:
  bool pin();

  const CudaContext &context;
  std::atomic<size_t> bytesSeen = 0;
  std::atomic<bool> cannotPin = false;
  /// Guards `buffers`. A second thread does not wait for them.
  std::atomic<bool> isInUse = false;
  std::optional<PinnedBuffers> buffers;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_STAGEDCOPIES_H
