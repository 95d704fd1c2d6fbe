// The one reader of the environment. Settings.def is the table of variables.
// Each call looks at the environment afresh.

#ifndef KJIT_SUPPORT_SETTINGS_H
#define KJIT_SUPPORT_SETTINGS_H

#include "kjit/Support/Diagnostics.h"

#include <optional>

namespace kjit::settings {

struct KJIT_EXPORT Setting {
  const char *name;
  /// Empty if there is no default, or the reader works one out.
  std::string_view fallback;
  /// Follows "set it to" in a message.
  std::string_view allowed;
  DiagnosticName refusal;

  /// Its value now, or else `fallback`.
  std::string text() const;
  /// Throws the `Error` for its value.
  [[noreturn]] void refuse() const;
};

struct Text : Setting {
  /// What `parse` makes of the text. If that gives nothing, it is refused.
  template <typename T>
  T read(std::optional<T> (*parse)(std::string_view)) const {
    std::optional<T> value = parse(text());
    if (!value)
      refuse();
    return *value;
  }
};

struct KJIT_EXPORT Switch : Setting {
  bool isOn() const;
};

struct KJIT_EXPORT Bytes : Setting {
  /// Nothing if it is unset and has no default.
  std::optional<uint64_t> read() const;
};

/// As in Numba, a value that is no number counts as unset.
struct KJIT_EXPORT Integer : Setting {
  uint64_t read() const;
};

#define KJIT_SETTING(Type, identifier, ...)                                    \
  inline constexpr Type identifier{{__VA_ARGS__}};
#include "kjit/Support/Settings.def"

/// Throws `InternalError` for a name that the table lacks.
KJIT_EXPORT const Setting &named(std::string_view name);

} // namespace kjit::settings

#endif // KJIT_SUPPORT_SETTINGS_H
