#ifndef KJIT_DIALECT_ANALYSIS_INTERVAL_H
#define KJIT_DIALECT_ANALYSIS_INTERVAL_H

#include "kjit/Types/Arithmetic.h"

namespace kjit::kj {

/// The integers from `low` to `high`, both included. The default is empty.
struct Interval {
  WideInt low = 1;
  WideInt high = 0;

  static Interval whole(ScalarType type) {
    return {lowestOf(type), highestOf(type)};
  }

  bool isEmpty() const { return low > high; }
  bool isSingle() const { return low == high; }
  bool isWithin(Interval other) const {
    return low >= other.low && high <= other.high;
  }
  bool fits(ScalarType type) const { return isWithin(whole(type)); }

  Interval unite(Interval other) const;
  Interval intersect(Interval other) const;
  /// The values that remain once they have wrapped to `type`.
  Interval wrap(ScalarType type) const {
    return isEmpty() || fits(type) ? *this : whole(type);
  }
  /// The values that satisfy `comparison` with some value of `bound`.
  Interval satisfying(Comparison comparison, Interval bound) const;

  bool operator==(const Interval &) const = default;
};

/// Holds every result of an operation on `type`, before the result wraps.
Interval evaluate(BinaryKind kind, ScalarType type, Interval lhs, Interval rhs);
/// Within 0 to 1.
Interval evaluate(Comparison comparison, Interval lhs, Interval rhs);

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_INTERVAL_H
