// What checked mode adds to a subscript.

#ifndef KJIT_LIB_SEMA_VALUES_BOUNDSCHECKS_H
#define KJIT_LIB_SEMA_VALUES_BOUNDSCHECKS_H

#include "Values/Builder.h"

namespace kjit::sema {

/// In checked mode, raises `IndexError` unless `index`, an integer or an array
/// of them, lies within `axis` of `array`. An axis of None stands for `.flat`.
///
/// The body of an array expression cannot fail, so whoever indexes there must
/// call this before.
void checkIndex(Builder &b, const Value &array, const Value &axis,
                const Value &index);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_BOUNDSCHECKS_H
