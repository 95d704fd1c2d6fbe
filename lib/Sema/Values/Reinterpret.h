// Views of an array's memory as another type or shape.

#ifndef KJIT_LIB_SEMA_VALUES_REINTERPRET_H
#define KJIT_LIB_SEMA_VALUES_REINTERPRET_H

#include "Values/Builder.h"

namespace kjit::sema {

/// The view starts `offset` bytes after the array's first element. All numbers
/// are int64, and strides are in bytes. Nothing is checked: the view must lie
/// within the array's memory, and be aligned if the array is.
Value reinterpret(Builder &b, const Value &array, ScalarType element,
                  const Value &offset, const Values &shape,
                  const Values &strides);
Value reinterpretContiguous(Builder &b, const Value &array, ScalarType element,
                            const Value &offset, const Values &shape,
                            Layout layout = Layout::C);

/// The same array, marked so that it and its views are accessed byte by byte.
Value asUnaligned(Builder &b, const Value &array);

/// Refuses a field of a packed record, for what cannot work byte by byte.
void requireAligned(Builder &b, const Value &array);

Values stridesOf(Builder &b, const Value &array);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_REINTERPRET_H
