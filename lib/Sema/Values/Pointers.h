// Pointers, each of which is an array of rank 0 that may be indexed beyond.

#ifndef KJIT_LIB_SEMA_VALUES_POINTERS_H
#define KJIT_LIB_SEMA_VALUES_POINTERS_H

#include "Values/Builder.h"

namespace kjit::sema {

/// To the first element of an array or an array of records, or to a record.
Value pointerTo(Builder &b, const Value &memory);
/// The array of rank 0 at the pointer's address.
inline Value pointeeOf(const Value &pointer) { return pointer.items()[0]; }

/// The array of `item` that starts at a pointer. `order` is C or Fortran.
Value arrayAt(Builder &b, const Value &pointer, const ParameterType &item,
              const Values &shape, Layout order);
/// `pointer[index]`, as an array of rank 0. A negative index goes backwards.
Value arrayAtIndex(Builder &b, const Value &pointer, const Value &index);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_POINTERS_H
