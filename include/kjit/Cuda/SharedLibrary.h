#ifndef KJIT_CUDA_SHAREDLIBRARY_H
#define KJIT_CUDA_SHAREDLIBRARY_H

#include "kjit/Support/Diagnostics.h"

namespace kjit::cuda {

/// A library of NVIDIA's, loaded for the rest of the process.
class SharedLibrary {
public:
  /// A library that does not load, or lacks a symbol, is an `Error` of the name
  /// `failure` that ends in `remedy`.
  SharedLibrary(const std::string &path, DiagnosticName failure,
                std::string remedy);

  template <typename FunctionPointer>
  FunctionPointer get(const char *symbol) const {
    return reinterpret_cast<FunctionPointer>(address(symbol));
  }
  /// Null if the library lacks it.
  template <typename FunctionPointer>
  FunctionPointer find(const char *symbol) const {
    return reinterpret_cast<FunctionPointer>(addressOrNull(symbol));
  }

private:
  void *addressOrNull(const char *symbol) const;
  void *address(const char *symbol) const;
  [[noreturn]] void fail() const;

  void *handle;
  DiagnosticName failure;
  std::string remedy;
};

} // namespace kjit::cuda

#endif // KJIT_CUDA_SHAREDLIBRARY_H
