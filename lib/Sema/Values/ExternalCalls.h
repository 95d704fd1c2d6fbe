#ifndef KJIT_LIB_SEMA_VALUES_EXTERNALCALLS_H
#define KJIT_LIB_SEMA_VALUES_EXTERNALCALLS_H

#include "Values/Arguments.h"
#include "kjit/Sema/External.h"

namespace kjit::sema {

/// Converts the arguments to the declared types and calls. A status that is
/// not success raises.
Value callExternal(Builder &b, const External &callee,
                   const Arguments &arguments);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_EXTERNALCALLS_H
