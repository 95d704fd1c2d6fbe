#ifndef KJIT_TARGET_REQUIREMENT_H
#define KJIT_TARGET_REQUIREMENT_H

#include "kjit/Support/Diagnostics.h"
#include "kjit/Target/Target.h"

namespace kjit {

/// What one line of a kernel needs of a GPU target.
struct Requirement {
  /// As the user wrote it: "cuda.match_any_sync".
  std::string feature;
  /// The least compute capability, times ten.
  unsigned capability = 0;
  PtxVersion version;
  Location location;

  bool isMetBy(const PtxTarget &target) const {
    return target.arch.number >= capability && target.version >= version;
  }
};

/// Code asked for more than its target has. Given the requirements,
/// `chooseTarget` finds a target that has it, or says who stands in the way.
class KJIT_EXPORT UnmetRequirements : public Error {
public:
  /// `unmet` is not empty.
  UnmetRequirements(std::vector<Requirement> unmet, const PtxTarget &target);

  std::vector<Requirement> requirements;
};

} // namespace kjit

#endif // KJIT_TARGET_REQUIREMENT_H
