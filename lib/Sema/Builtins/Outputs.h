// The parameter `out`, and the others that every ufunc has.

#ifndef KJIT_LIB_SEMA_BUILTINS_OUTPUTS_H
#define KJIT_LIB_SEMA_BUILTINS_OUTPUTS_H

#include "Builtins/Builtins.h"

namespace kjit::sema {

/// Defines a ufunc. `emit` finds its operands, numbers or arrays, in the first
/// `arity` arguments, and gives a new value, or a tuple of `numOutputs`.
void addUfunc(BuiltinTable &table, const std::string &path, unsigned arity,
              const BuiltinTable::Emit &emit, unsigned numOutputs = 1);

/// Broadcasts `result` into `out`, by the arguments `where` and `casting`.
void writeOutput(Call &call, const Value &out, const Value &result);

/// The argument `out`, after it has received `result`, whose shape it must
/// have. Without one, `result`.
Value intoOutput(Call &call, const Value &result);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_BUILTINS_OUTPUTS_H
