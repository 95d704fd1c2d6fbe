#ifndef KJIT_LIB_SEMA_VALUES_ITERATION_H
#define KJIT_LIB_SEMA_VALUES_ITERATION_H

#include "Values/Builder.h"

namespace kjit::sema {

/// Every iterable is a sequence with a length, so a loop needs one counter
/// however many arrays it zips.
void requireIterable(Builder &b, const Value &value);
Value lengthOf(Builder &b, const Value &iterable);

/// Whether iterating over it would use it up in Python.
bool isIterator(const Type &type);

/// The counter of a `for` loop.
class Iteration {
public:
  /// Emits what comes before the loop.
  Iteration(Builder &b, Value iterable);

  const Value &firstCounter() const { return start; }
  Value hasItem(const Value &counter);
  Value item(const Value &counter);
  Value advance(const Value &counter);

private:
  Builder &b;
  Value iterable;
  Value start;
  Value stop;
  Value step;
};

/// The items of `a, b = value`.
Values unpack(Builder &b, const Value &value, size_t count);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_ITERATION_H
