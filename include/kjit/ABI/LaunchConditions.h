#ifndef KJIT_ABI_LAUNCHCONDITIONS_H
#define KJIT_ABI_LAUNCHCONDITIONS_H

#include <cstdint>
#include <vector>

namespace kjit {

/// What a launch's sizes and numbers must meet for a kernel's indices to need
/// no check. It is a program without branches, in which each step gives an
/// integer.
struct LaunchConditions {
  struct Step {
    enum class Kind : uint8_t {
      /// `first`
      Constant,
      /// The parameter `first`, or the extent of its axis `second`.
      Number,
      Extent,
      /// Along the axis `first`.
      Block,
      Grid,
      SharedBytes,
      /// Of the steps `first` and `second`. A divisor must be positive, and no
      /// result may overflow, or else no condition is met.
      Add,
      Mul,
      FloorDiv,
      Min,
      Max,
    };

    Kind kind;
    int64_t first = 0;
    uint32_t second = 0;

    bool takesSteps() const { return kind >= Kind::Add; }
    auto operator<=>(const Step &) const = default;
  };

  /// A step gives at least so much.
  struct Condition {
    uint32_t step;
    int64_t least;
  };

  /// The bit of `LaunchFacts::metConditions` for a condition. Several may share
  /// one.
  static uint64_t bitOf(size_t condition) {
    return uint64_t(1) << condition % 64;
  }

  std::vector<Step> steps;
  std::vector<Condition> conditions;
  /// The parameters that `LaunchFacts::smallNumbers` is about.
  std::vector<unsigned> smallParameters;
};

} // namespace kjit

#endif // KJIT_ABI_LAUNCHCONDITIONS_H
