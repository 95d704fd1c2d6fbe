// What every function of the C API shares: the handles, and the guard that lets
// no exception out.

#ifndef KJIT_LIB_CAPI_BOUNDARY_H
#define KJIT_LIB_CAPI_BOUNDARY_H

#include "kjit/Compiler/Program.h"
#include "kjit/Cuda/Machine.h"
#include "kjit/Host/Core/Device.h"
#include "kjit/Support/Gates.h"
#include "kjit/kjit.h"

namespace kjit::capi {

/// Diagnostics and their notes, as C sees them.
class DiagnosticList {
public:
  explicit DiagnosticList(std::vector<Diagnostic> diagnostics);
  DiagnosticList(const DiagnosticList &) = delete;

  const kjit_diagnostic *at(size_t index) const {
    return index < views.size() ? &views[index] : nullptr;
  }

private:
  std::vector<Diagnostic> owned;
  std::vector<kjit_diagnostic> views;
};

/// The error for the exception in flight.
kjit_error *currentError() noexcept;

template <typename Work>
kjit_error *guard(Work work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return currentError();
  }
}

[[noreturn]] void throwNull(const char *name);

template <typename T>
T &notNull(T *pointer, const char *name) {
  if (!pointer)
    throwNull(name);
  return *pointer;
}
#define KJIT_NEED(pointer) kjit::capi::notNull(pointer, #pointer)

/// Sets `result` to what `make` returns, or to null if that fails.
template <typename T, typename Make>
kjit_error *create(T **result, Make make) noexcept {
  return guard([&] {
    KJIT_NEED(result) = nullptr;
    *result = make();
  });
}

/// Nothing for `KJIT_OTHER`.
std::optional<ScalarType> toScalarType(kjit_type type);
kjit_type fromScalarType(ScalarType type);

inline uint64_t addressOf(const void *pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}

} // namespace kjit::capi

// NOLINTBEGIN(readability-identifier-naming)
struct kjit_kernel {
  kjit_kernel(kjit::Specialization code, kjit::cuda::TargetOptions target);

  kjit::Specialization code;
  kjit::cuda::TargetOptions target;
  kjit::capi::DiagnosticList warnings;
  std::vector<std::string> spellings;
  std::vector<kjit_parameter> parameters;
  kjit::ForkSafeMutex mutex;
  std::optional<std::string> ptx;
};

struct kjit_device {
  std::shared_ptr<kjit::Device> device;
  std::string name = device->name();
};
// NOLINTEND(readability-identifier-naming)

#endif // KJIT_LIB_CAPI_BOUNDARY_H
