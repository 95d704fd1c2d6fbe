#include "kjit/Dialect/Analysis/Interval.h"

#include <algorithm>

using namespace kjit;
using namespace kjit::kj;

Interval Interval::unite(Interval other) const {
  if (isEmpty() || other.isEmpty())
    return isEmpty() ? other : *this;
  return {std::min(low, other.low), std::max(high, other.high)};
}

Interval Interval::intersect(Interval other) const {
  Interval common{std::max(low, other.low), std::min(high, other.high)};
  return common.isEmpty() ? Interval() : common;
}

Interval Interval::satisfying(Comparison comparison, Interval bound) const {
  if (isEmpty() || bound.isEmpty())
    return {};
  switch (comparison) {
  case Comparison::Eq:
    return intersect(bound);
  case Comparison::Ne:
    if (!bound.isSingle())
      return *this;
    return intersect({low + (low == bound.low), high - (high == bound.low)});
  case Comparison::Lt:
    return intersect({low, bound.high - 1});
  case Comparison::Le:
    return intersect({low, bound.high});
  case Comparison::Gt:
    return intersect({bound.low + 1, high});
  case Comparison::Ge:
    return intersect({bound.low, high});
  }
  return *this;
}

Interval kj::evaluate(Comparison comparison, Interval lhs, Interval rhs) {
  bool canFail = !lhs.satisfying(inverse(comparison), rhs).isEmpty();
  bool canHold = !lhs.satisfying(comparison, rhs).isEmpty();
  return {!canFail, canHold};
}

/// The hull of a function that is monotonic in each operand.
template <typename Function>
static Interval overCorners(Interval a, Interval b, Function function) {
  auto [low, high] =
      std::minmax({function(a.low, b.low), function(a.low, b.high),
                   function(a.high, b.low), function(a.high, b.high)});
  return {low, high};
}

/// A product too large for `WideInt` is just "beyond every type".
static WideInt multiply(WideInt a, WideInt b) {
  WideInt product = 0;
  return __builtin_mul_overflow(a, b, &product) ? WideInt(1) << 126 : product;
}

/// The smallest number of the form 2^n - 1 that is at least `value`.
static WideInt allOnesAbove(WideInt value) {
  WideInt ones = 0;
  while (ones < value)
    ones = ones * 2 + 1;
  return ones;
}

Interval kj::evaluate(BinaryKind kind, ScalarType type, Interval lhs,
                      Interval rhs) {
  if (lhs.isEmpty() || rhs.isEmpty())
    return {};
  Interval whole = Interval::whole(type);
  bool shiftsWithin = rhs.isWithin({0, type.bits() - 1});
  switch (kind) {
  case BinaryKind::Add:
  case BinaryKind::SaturatingAdd:
    return {lhs.low + rhs.low, lhs.high + rhs.high};
  case BinaryKind::Sub:
    return {lhs.low - rhs.high, lhs.high - rhs.low};
  case BinaryKind::Mul:
    return overCorners(lhs, rhs, multiply);
  case BinaryKind::FloorDiv:
    if (rhs.low > 0)
      return overCorners(lhs, rhs, floorDivide);
    if (rhs.low == 0)
      return lhs.unite({0, 0});
    return lhs.unite({-lhs.high, -lhs.low}).unite({0, 0});
  case BinaryKind::Mod:
    return {std::min<WideInt>(rhs.low + 1, 0),
            std::max<WideInt>(rhs.high - 1, 0)};
  case BinaryKind::And:
    if (lhs.low >= 0)
      whole = {0, lhs.high};
    return rhs.low >= 0 ? whole.intersect({0, rhs.high}) : whole;
  case BinaryKind::Or:
  case BinaryKind::Xor:
    if (lhs.low < 0 || rhs.low < 0)
      return whole;
    return {0, allOnesAbove(std::max(lhs.high, rhs.high))};
  case BinaryKind::Shl:
    if (!shiftsWithin)
      return whole;
    return overCorners(lhs, rhs, [](WideInt a, WideInt b) {
      return multiply(a, WideInt(1) << int(b));
    });
  case BinaryKind::Shr:
    if (!shiftsWithin)
      return lhs.unite({lhs.low < 0 ? -1 : 0, 0});
    return overCorners(lhs, rhs,
                       [](WideInt a, WideInt b) { return a >> int(b); });
  case BinaryKind::Min:
    return {std::min(lhs.low, rhs.low), std::min(lhs.high, rhs.high)};
  case BinaryKind::Max:
    return {std::max(lhs.low, rhs.low), std::max(lhs.high, rhs.high)};
  case BinaryKind::Div:
    break;
  }
  return whole;
}
