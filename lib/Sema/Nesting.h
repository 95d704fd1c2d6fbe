#ifndef KJIT_LIB_SEMA_NESTING_H
#define KJIT_LIB_SEMA_NESTING_H

#include "Effort.h"
#include "kjit/Sema/Limits.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

namespace kjit::sema {

/// Counts one level of recursion for as long as it lives.
class NestingGuard {
public:
  explicit NestingGuard(SourceRange where) {
    if (depth == limits::nesting)
      throw Error("nested-too-deeply"_diag, where,
                  concat("expressions, calls and constants nest more than ",
                         limits::nesting, " deep here; flatten them"));
    effort::spend(1, where);
    ++depth;
  }
  NestingGuard(const NestingGuard &) = delete;
  NestingGuard &operator=(const NestingGuard &) = delete;
  ~NestingGuard() {
    --depth;
    // Unwinding is slower than returning.
    if (std::uncaught_exceptions() > exceptionsBefore)
      effort::owe(4);
  }

private:
  static inline thread_local unsigned depth = 0;
  /// It also counts those that left libkjit, and that a caller has caught.
  int exceptionsBefore = std::uncaught_exceptions();
};

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NESTING_H
