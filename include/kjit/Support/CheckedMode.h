#ifndef KJIT_SUPPORT_CHECKEDMODE_H
#define KJIT_SUPPORT_CHECKEDMODE_H

namespace kjit {

/// Marks a module that has a kernel with `boundscheck`. The CPU device then
/// watches its shared memory and its barriers, which takes every access.
inline constexpr const char *checkedAttribute = "kj.checked";

} // namespace kjit

#endif // KJIT_SUPPORT_CHECKEDMODE_H
