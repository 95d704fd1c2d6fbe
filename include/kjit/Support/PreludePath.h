#ifndef KJIT_SUPPORT_PRELUDEPATH_H
#define KJIT_SUPPORT_PRELUDEPATH_H

#include <string_view>

namespace kjit {

/// The path of each module of the prelude starts with this.
inline constexpr std::string_view preludePath = "<prelude>/";

} // namespace kjit

#endif // KJIT_SUPPORT_PRELUDEPATH_H
