// Subscripts that hold arrays of integers or masks, and those of `.flat`.

#ifndef KJIT_LIB_SEMA_VALUES_ADVANCEDINDEXING_H
#define KJIT_LIB_SEMA_VALUES_ADVANCEDINDEXING_H

#include "Values/Builder.h"

namespace kjit::sema {

/// Whether `object[index]` selects a copy, where other subscripts give a view.
bool selectsCopy(const Type &object, const Type &index);

Value gather(Builder &b, const Value &object, const Value &index);
void scatter(Builder &b, const Value &object, const Value &index,
             const Value &value);

/// The indices of the elements that are not zero: a row for each axis.
Value nonzeroIndices(Builder &b, const Value &array);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_ADVANCEDINDEXING_H
