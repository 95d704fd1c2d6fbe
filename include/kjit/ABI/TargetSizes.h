// The digits that a launch states in `LaunchFacts::targetSizes`. They are few,
// since each may cost a variant.

#ifndef KJIT_ABI_TARGETSIZES_H
#define KJIT_ABI_TARGETSIZES_H

#include <cstdint>

namespace kjit {

struct TargetSize {
  unsigned digit;
  /// With fewer threads, and no array as large, a launch would spend more on
  /// its blocks' bins than it saves.
  int64_t leastWork;
};

inline constexpr TargetSize smallTarget{11, int64_t(1) << 12};
inline constexpr TargetSize mediumTarget{14, int64_t(1) << 22};

} // namespace kjit

#endif // KJIT_ABI_TARGETSIZES_H
