#ifndef KJIT_TYPES_DECLAREDSIGNATURE_H
#define KJIT_TYPES_DECLAREDSIGNATURE_H

#include "kjit/Types/Signature.h"

namespace kjit {

/// The signature that a user gives a function of any kind.
struct DeclaredSignature {
  Signature parameters;
  /// Empty where it is left to inference. `void` is `Compound::Kind::None`.
  std::optional<ParameterType> result;
};

} // namespace kjit

#endif // KJIT_TYPES_DECLAREDSIGNATURE_H
