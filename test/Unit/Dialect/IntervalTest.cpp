#include "kjit/Dialect/Analysis/Interval.h"

#include <gtest/gtest.h>

#include <vector>

using namespace kjit;
using kj::Interval;

static Scalar scalarOf(ScalarType type, WideInt value) {
  return Scalar::ofInteger(type, int64_t(value));
}

/// The values of `type` at which some operation changes its behaviour.
static std::vector<WideInt> edgesOf(ScalarType type) {
  Interval whole = Interval::whole(type);
  std::vector<WideInt> edges;
  for (WideInt value :
       {whole.low, WideInt(-3), WideInt(-1), WideInt(0), WideInt(1), WideInt(5),
        WideInt(type.bits() - 1), WideInt(type.bits()), whole.high})
    if (value >= whole.low && (edges.empty() || value > edges.back()))
      edges.push_back(value);
  return edges;
}

static std::vector<Interval> intervalsOf(ScalarType type) {
  std::vector<Interval> intervals;
  for (WideInt low : edgesOf(type))
    for (WideInt high : edgesOf(type))
      if (low <= high)
        intervals.push_back({low, high});
  return intervals;
}

/// All of an 8-bit type's values in `interval`, or a wider one's edges.
static std::vector<WideInt> valuesIn(ScalarType type, Interval interval) {
  std::vector<WideInt> values;
  if (type.bytes == 1)
    for (WideInt value = interval.low; value <= interval.high; ++value)
      values.push_back(value);
  else
    for (WideInt value : edgesOf(type))
      if (Interval{value, value}.isWithin(interval))
        values.push_back(value);
  return values;
}

/// The smallest interval that holds `function` of each pair of values.
template <typename Function>
static Interval hullOf(ScalarType type, Interval lhs, Interval rhs,
                       Function function) {
  Interval hull;
  std::vector<WideInt> right = valuesIn(type, rhs);
  for (WideInt a : valuesIn(type, lhs)) {
    for (WideInt b : right) {
      WideInt result = function(scalarOf(type, a), scalarOf(type, b));
      hull = hull.unite({result, result});
    }
  }
  return hull;
}

namespace {
class Intervals : public testing::TestWithParam<ScalarType> {};
} // namespace

INSTANTIATE_TEST_SUITE_P(Types, Intervals,
                         testing::Values(dtype::int8, dtype::uint8,
                                         dtype::int64, dtype::uint64));

TEST_P(Intervals, HoldEveryResult) {
  using enum BinaryKind;
  ScalarType type = GetParam();
  for (BinaryKind kind : {Add, Sub, Mul, FloorDiv, Mod, And, Or, Xor, Shl, Shr,
                          Min, Max, SaturatingAdd}) {
    auto result = [&](const Scalar &a, const Scalar &b) {
      return toWide(evaluate(kind, a, b));
    };
    for (Interval lhs : intervalsOf(type))
      for (Interval rhs : intervalsOf(type))
        ASSERT_TRUE(
            hullOf(type, lhs, rhs, result)
                .isWithin(kj::evaluate(kind, type, lhs, rhs).wrap(type)))
            << "kind " << int(kind) << " from " << scalarOf(type, lhs.low)
            << " and " << scalarOf(type, rhs.low);
  }
}

TEST_P(Intervals, DecideComparisonsExactly) {
  using enum Comparison;
  ScalarType type = GetParam();
  for (Comparison comparison : {Eq, Ne, Lt, Le, Gt, Ge}) {
    auto result = [&](const Scalar &a, const Scalar &b) {
      return WideInt(evaluate(comparison, a, b));
    };
    for (Interval lhs : intervalsOf(type))
      for (Interval rhs : intervalsOf(type))
        ASSERT_EQ(kj::evaluate(comparison, lhs, rhs),
                  hullOf(type, lhs, rhs, result));
  }
}

TEST(Interval, KeepsWhatSatisfiesAComparison) {
  Interval digits{0, 9};
  EXPECT_EQ(digits.satisfying(Comparison::Lt, {2, 5}), (Interval{0, 4}));
  EXPECT_EQ(digits.satisfying(Comparison::Ge, {2, 5}), (Interval{2, 9}));
  EXPECT_EQ(digits.satisfying(Comparison::Ne, {0, 0}), (Interval{1, 9}));
  EXPECT_EQ(digits.satisfying(Comparison::Ne, {0, 1}), digits);
  EXPECT_TRUE(digits.satisfying(Comparison::Gt, {9, 20}).isEmpty());
}

TEST(Interval, EmptyStaysEmpty) {
  EXPECT_EQ(Interval().unite({3, 4}), (Interval{3, 4}));
  EXPECT_TRUE(Interval().wrap(dtype::int8).isEmpty());
  EXPECT_TRUE(kj::evaluate(BinaryKind::Add, dtype::int8, {}, {1, 2}).isEmpty());
}
