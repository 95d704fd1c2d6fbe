// The options of `cuda.jit`, for a file's reader and the Python package alike.

#ifndef KJIT_ABI_JITOPTIONS_H
#define KJIT_ABI_JITOPTIONS_H

#include "kjit/ABI/FunctionOptions.h"
#include "kjit/Types/PlainValue.h"

namespace kjit {

struct JitOption {
  /// Why the option cannot have a value. Nothing if it can.
  using Refusal = std::optional<std::string>;

  std::string_view name;
  /// A value of `None` stands for it.
  PlainValue byDefault;
  /// Null for an option that changes nothing, and for `device`, `link` and
  /// `extensions`, which each reader takes in its own way.
  Refusal (*apply)(FunctionOptions &options, const PlainValue &value) = nullptr;
};

KJIT_EXPORT std::span<const JitOption> jitOptions();
/// Null if there is no such option.
KJIT_EXPORT const JitOption *findJitOption(std::string_view name);

} // namespace kjit

#endif // KJIT_ABI_JITOPTIONS_H
