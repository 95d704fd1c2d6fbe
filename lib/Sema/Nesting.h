#ifndef KJIT_LIB_SEMA_NESTING_H
#define KJIT_LIB_SEMA_NESTING_H

#include "kjit/Sema/Limits.h"
#include "kjit/Sema/Type.h"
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
    ++depth;
  }
  NestingGuard(const NestingGuard &) = delete;
  NestingGuard &operator=(const NestingGuard &) = delete;
  ~NestingGuard() { --depth; }

private:
  static inline thread_local unsigned depth = 0;
};

inline Type checkedItems(Type::Kind kind, std::vector<Type> items,
                         SourceRange where) {
  Type type = Type::ofItems(kind, std::move(items));
  if (type.countParts() - 1 > limits::tupleItems)
    throw Error("tuple-too-long"_diag, where,
                concat("a tuple may hold ", limits::tupleItems,
                       " items in all; pass larger data as an array"));
  return type;
}

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NESTING_H
