// The calls and the slices that a constant may be made of.

#ifndef KJIT_LIB_SEMA_CONSTANTS_CALLS_H
#define KJIT_LIB_SEMA_CONSTANTS_CALLS_H

#include "kjit/Sema/Type.h"

namespace kjit::sema {

/// Calls a type, or one of the functions of Python, math and NumPy that are
/// pure. Nothing if it is another, or Python would raise.
std::optional<Type> callConstant(const Type &callee,
                                 const std::vector<Type> &arguments);

/// `tuple[slice]`, as the indices that it takes. Nothing unless the slice's
/// bounds are constants or `None`, and its step is not zero.
std::optional<std::vector<size_t>> sliceIndices(const Type &slice, size_t size);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_CONSTANTS_CALLS_H
