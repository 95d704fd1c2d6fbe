// What the environment says of options that a caller leaves unset. A value that
// means nothing is an `Error`.

#ifndef KJIT_COMPILER_DEFAULTS_H
#define KJIT_COMPILER_DEFAULTS_H

#include "kjit/ABI/FunctionOptions.h"
#include "kjit/Support/Export.h"

#include <optional>
#include <string_view>

namespace kjit {

/// Reads "0" to "3".
KJIT_EXPORT std::optional<unsigned> parseOptLevel(std::string_view text);
/// What `KJIT_OPT` says, or else the highest.
KJIT_EXPORT unsigned defaultOptLevel();
/// What `KJIT_CHECKED` says, or else `Checking::Indices`.
KJIT_EXPORT Checking defaultChecking();
/// Code that only other programs launch has nowhere to report, so it gets no
/// check that was not asked for.
inline Checking checkingForExport(Checking checking) {
  return checking == Checking::Indices ? Checking::Off : checking;
}

} // namespace kjit

#endif // KJIT_COMPILER_DEFAULTS_H
