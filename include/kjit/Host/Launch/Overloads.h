// Fitting arguments to the signatures that a kernel declares.

#ifndef KJIT_HOST_LAUNCH_OVERLOADS_H
#define KJIT_HOST_LAUNCH_OVERLOADS_H

#include "kjit/Host/Core/Argument.h"
#include "kjit/Support/Source.h"

namespace kjit {

/// Whether a `type` has that very value.
KJIT_EXPORT bool fitsExactly(const Scalar &value, ScalarType type);

/// `value` as a `type`, unless more than a float's last digits would be lost.
KJIT_EXPORT std::optional<Scalar> convert(const Scalar &value, ScalarType type);

/// Gives the scalars the types of `signature`. If an argument does not fit, it
/// changes nothing and returns false.
KJIT_EXPORT bool convertArguments(std::span<Argument> arguments,
                                  const Signature &signature);

/// The index of the first declared signature that changes the scalars' types
/// least. Throws an `Error` at `location` if none fits. `structure` says
/// how the arguments form tuples; without it they fill any, in order.
KJIT_EXPORT size_t chooseSignature(std::span<const Signature> declared,
                                   std::span<const Argument> arguments,
                                   const std::string &kernel,
                                   const Location &location,
                                   const Signature *structure = nullptr);

} // namespace kjit

#endif // KJIT_HOST_LAUNCH_OVERLOADS_H
