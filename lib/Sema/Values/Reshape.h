// The same elements in C order under another shape: a view wherever NumPy gives
// one, which for a strided array only its strides can tell.

#ifndef KJIT_LIB_SEMA_VALUES_RESHAPE_H
#define KJIT_LIB_SEMA_VALUES_RESHAPE_H

#include "Values/Builder.h"

namespace kjit::sema {

/// One extent may be negative, and is then inferred. Unless `mayCopy`, it is an
/// error at run time that no view has the shape.
Value reshaped(Builder &b, const Value &array, Values shape, bool mayCopy);

/// These give a view if the array is contiguous, and otherwise a copy.
Value contiguous(Builder &b, const Value &array, Layout layout);
Value raveled(Builder &b, const Value &array);

/// A vector that is only to be read, so either a view or a copy.
Value flatValues(Builder &b, const Value &array);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_RESHAPE_H
