#ifndef KJIT_LIB_SYNTAX_FAULT_H
#define KJIT_LIB_SYNTAX_FAULT_H

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include <optional>

namespace kjit::ast {

/// A syntax error on its way to the statement that recovers from it. It holds
/// an offset because a `Location` copies a whole line, and many are dropped.
struct Fault : std::runtime_error {
  Fault(DiagnosticName name, uint32_t offset, const std::string &message)
      : std::runtime_error(message), name(name), offset(offset) {}

  DiagnosticName name;
  uint32_t offset;
  /// Further errors could be echoes of this one, so none are looked for.
  bool endsParse = false;
  /// The bracket that was open, if that helps to find the cause.
  std::optional<uint32_t> opener;
};

/// These stay out of line to keep the frames of recursive callers small.
template <typename... Parts>
[[noreturn, gnu::noinline]] void fail(DiagnosticName name, uint32_t offset,
                                      const Parts &...parts) {
  throw Fault(name, offset, concat(parts...));
}

template <typename... Parts>
[[noreturn, gnu::noinline]] void
failForGood(DiagnosticName name, uint32_t offset, const Parts &...parts) {
  Fault fault(name, offset, concat(parts...));
  fault.endsParse = true;
  throw std::move(fault);
}

} // namespace kjit::ast

#endif // KJIT_LIB_SYNTAX_FAULT_H
