#ifndef KJIT_LIB_SEMA_VALUES_CAPTURES_H
#define KJIT_LIB_SEMA_VALUES_CAPTURES_H

#include "Values/Builder.h"

namespace kjit::sema {

/// An array or a record from outside the kernel, as a value in it.
Value capturedValue(Builder &b,
                    const std::shared_ptr<const ConstantArray> &array);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_CAPTURES_H
