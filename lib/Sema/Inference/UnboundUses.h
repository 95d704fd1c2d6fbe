#ifndef KJIT_LIB_SEMA_INFERENCE_UNBOUNDUSES_H
#define KJIT_LIB_SEMA_INFERENCE_UNBOUNDUSES_H

#include "kjit/Sema/Code.h"

namespace kjit::sema {

/// Makes the code raise `UnboundLocalError` where it uses what came from a
/// variable without a value. Code in which that cannot happen stays as it is.
void checkUnboundUses(code::Module &module);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_INFERENCE_UNBOUNDUSES_H
