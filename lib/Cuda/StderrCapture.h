#ifndef KJIT_LIB_CUDA_STDERRCAPTURE_H
#define KJIT_LIB_CUDA_STDERRCAPTURE_H

#include <string>

namespace kjit::cuda {

/// While it lives, it takes what this thread writes to C's `stderr`. What other
/// threads write goes on its way, and the file descriptor is left alone.
class StderrCapture {
public:
  StderrCapture();
  StderrCapture(const StderrCapture &) = delete;
  /// Passes on what is left in `text`.
  ~StderrCapture();

  std::string text;
};

} // namespace kjit::cuda

#endif // KJIT_LIB_CUDA_STDERRCAPTURE_H
