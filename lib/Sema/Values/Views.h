// The views that no subscript gives.

#ifndef KJIT_LIB_SEMA_VALUES_VIEWS_H
#define KJIT_LIB_SEMA_VALUES_VIEWS_H

#include "Values/Builder.h"

namespace kjit::sema {

/// `axes` holds each axis once.
Value permuted(Builder &b, const Value &array, const Values &axes);
Value withAxisMoved(Builder &b, const Value &array, const Value &from,
                    const Value &to);
Value withNewAxis(Builder &b, const Value &array, const Value &axis);
/// The positions are in bounds.
Value sliceAlong(Builder &b, const Value &array, const Value &axis,
                 const Value &first, const Value &count);
Value flipped(Builder &b, const Value &array, const Value &axis);
/// Read-only, as in NumPy.
Value broadcastTo(Builder &b, const Value &array, const Values &shape);
/// The last axis of the result runs along a diagonal of the two `axes`.
Value diagonalOf(Builder &b, const Value &array, const Value &offset,
                 const Values &axes);

/// `.real` or `.imag` of a complex array.
Value partOf(Builder &b, const Value &array, bool isImaginary);
/// `array.view(element)`.
Value viewAs(Builder &b, const Value &array, ScalarType element);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_VIEWS_H
