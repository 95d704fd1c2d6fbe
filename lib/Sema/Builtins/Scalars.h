// The builtins on numbers. `addMathBuiltins` adds them all.

#ifndef KJIT_LIB_SEMA_BUILTINS_SCALARS_H
#define KJIT_LIB_SEMA_BUILTINS_SCALARS_H

#include "Builtins/Builtins.h"

namespace kjit::sema {

void addIntegerMath(BuiltinTable &table);
void addNumberBuiltins(BuiltinTable &table);
void addOperatorModule(BuiltinTable &table);
void addUfuncs(BuiltinTable &table);
void addHalfBuiltins(BuiltinTable &table);

/// A scalar that is not a time.
inline const Value &numberArgument(Call &call, size_t index) {
  if (call.scalar(index).element().isTime())
    call.refuse(index, "a number");
  return call[index];
}

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_BUILTINS_SCALARS_H
