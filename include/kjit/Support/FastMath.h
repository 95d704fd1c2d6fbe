#ifndef KJIT_SUPPORT_FASTMATH_H
#define KJIT_SUPPORT_FASTMATH_H

namespace kjit {

/// Marks a module whose every entry has `fastmath`: a GPU then takes subnormal
/// float32 numbers for zero. LLVM decides that for a whole module.
inline constexpr const char *flushesSubnormalsAttribute =
    "kj.flushes_subnormals";

} // namespace kjit

#endif // KJIT_SUPPORT_FASTMATH_H
