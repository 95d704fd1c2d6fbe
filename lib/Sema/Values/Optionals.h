// Values that are `None` on only some paths.

#ifndef KJIT_LIB_SEMA_VALUES_OPTIONALS_H
#define KJIT_LIB_SEMA_VALUES_OPTIONALS_H

#include "Values/Builder.h"

namespace kjit::sema {

/// These take a value of any kind, and treat only an optional specially.

/// `value is not None`.
Value isPresent(const Value &value);
/// What it holds where it is present. Elsewhere that reads as zero.
Value payloadOf(const Value &value);
/// Likewise, after a check that raises `TypeError` for `None`.
Value requirePresent(Builder &b, const Value &value);
/// Also the items of tuples and slices.
Value requireAllPresent(Builder &b, const Value &value);
/// `bool(value)`.
Value truthOfOptional(Builder &b, const Value &value);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_OPTIONALS_H
