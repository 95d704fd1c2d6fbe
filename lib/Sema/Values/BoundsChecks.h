// What the checking of indices adds to a subscript.

#ifndef KJIT_LIB_SEMA_VALUES_BOUNDSCHECKS_H
#define KJIT_LIB_SEMA_VALUES_BOUNDSCHECKS_H

#include "Values/Builder.h"

namespace kjit::sema {

/// `position`, which is the integer `index` counted from the start of `axis`.
/// If that is outside `array`, to use what comes of it raises `IndexError`.
Value checkedPosition(Builder &b, const Value &array, unsigned axis,
                      const Value &index, const Value &position);

/// Raises `IndexError` at once unless `index`, an integer or an array of them,
/// lies within `axis` of `array`. An axis of None stands for `.flat`.
///
/// The body of an array expression cannot fail, so whoever indexes there must
/// call this before.
void checkIndex(Builder &b, const Value &array, const Value &axis,
                const Value &index);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_BOUNDSCHECKS_H
