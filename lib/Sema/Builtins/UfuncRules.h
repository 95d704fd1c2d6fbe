// How NumPy's elementwise functions choose the type that they compute in.

#ifndef KJIT_LIB_SEMA_BUILTINS_UFUNCRULES_H
#define KJIT_LIB_SEMA_BUILTINS_UFUNCRULES_H

#include "Builtins/Scalars.h"

namespace kjit::sema {

/// The types that a function has a version for.
enum class Domain : uint8_t {
  /// Numbers, bools and times, each as it is.
  Any,
  /// Numbers; a bool becomes an int8.
  Number,
  Real,
  Integer,
  /// Floats and complex numbers; any other number becomes a float.
  Inexact,
  Float,
};

/// Gives one element of the result, from operands of one type.
using ElementRule = std::function<Value(Builder &, const Values &)>;

/// The type that NumPy 2 computes the first `arity` arguments in. Refuses what
/// is outside `domain`.
ScalarType loopType(Call &call, unsigned arity, Domain domain);

/// Applies `rule` to the elements of the first `arity` arguments, as `type`.
Value mapAs(Call &call, unsigned arity, ScalarType type,
            const ElementRule &rule);

/// Defines `numpy.<name>` for each of `names`, which are apart by spaces.
void defineUfunc(BuiltinTable &table, std::string_view names, unsigned arity,
                 const BuiltinTable::Emit &emit, unsigned numOutputs = 1);
void defineUfunc(BuiltinTable &table, std::string_view names, unsigned arity,
                 Domain domain, const ElementRule &rule);

void addOperatorUfuncs(BuiltinTable &table);
void addFloatUfuncs(BuiltinTable &table);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_BUILTINS_UFUNCRULES_H
