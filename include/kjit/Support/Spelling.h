#ifndef KJIT_SUPPORT_SPELLING_H
#define KJIT_SUPPORT_SPELLING_H

#include <string>
#include <string_view>
#include <vector>

namespace kjit {

/// "; did you mean 'x'?" for the nearest of `candidates`, if one is near.
std::string suggestion(std::string_view name,
                       const std::vector<std::string> &candidates);

} // namespace kjit

#endif // KJIT_SUPPORT_SPELLING_H
