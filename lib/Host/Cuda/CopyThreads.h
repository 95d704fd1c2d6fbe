#ifndef KJIT_LIB_HOST_CUDA_COPYTHREADS_H
#define KJIT_LIB_HOST_CUDA_COPYTHREADS_H

#include <memory>
#include <optional>

namespace kjit {

/// A copy within the host's memory.
struct HostCopy {
  /// Copies up to `most` bytes, and becomes the copy of the rest.
  void advance(size_t most);

  std::byte *to;
  const std::byte *from;
  size_t bytes;
  /// The owner's name for it.
  unsigned tag;
};

/// Threads that do copies for the one that owns them. They serve one large copy
/// only, so they have its caller's affinity, and a fork has no pool to mend.
class CopyThreads {
public:
  /// Starts up to `count`. At most `capacity` copies are ever under way.
  CopyThreads(unsigned count, unsigned capacity);
  CopyThreads(const CopyThreads &) = delete;
  /// Waits for the copies that have begun, and drops the others. It does not
  /// wait for the threads to end: on a busy host some have not yet had a core.
  ~CopyThreads();

  bool hasAny() const { return started != 0; }
  void add(const HostCopy &copy);
  /// Does a short stretch of some copy on the owner's thread.
  void help();
  /// The tag of a copy that is done.
  std::optional<unsigned> takeFinished();

private:
  struct Shared;

  std::shared_ptr<Shared> shared;
  unsigned started = 0;
  std::optional<HostCopy> owners;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_COPYTHREADS_H
