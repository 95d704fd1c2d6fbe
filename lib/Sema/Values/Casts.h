// Conversions that a kernel asks for by name.

#ifndef KJIT_LIB_SEMA_VALUES_CASTS_H
#define KJIT_LIB_SEMA_VALUES_CASTS_H

#include "Values/Arguments.h"

namespace kjit::sema {

/// `float32(x)`, `np.timedelta64(n, "s")`.
Value callDType(Builder &b, ScalarType type, const Arguments &arguments);

/// Remarks if a narrower float goes to double precision, which most GPUs do
/// slowly.
void remarkOnPromotion(Builder &b, ScalarType from, ScalarType to);
/// A cast that the kernel did not ask for, with that remark.
Value promote(Builder &b, const Value &value, ScalarType to);

/// `int(x)`: an int64, but for a uint64, which that may not hold.
Value toPythonInteger(Builder &b, const Value &value);

/// The same bits, as another type of that size. Neither is bool or complex.
Value bitcast(Builder &b, const Value &value, ScalarType to);

/// A Python number, as a constant of `type`.
Value integerAs(int64_t value, ScalarType type);
Value floatAs(double value, ScalarType type);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_CASTS_H
