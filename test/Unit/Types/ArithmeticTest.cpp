#include "kjit/Types/Arithmetic.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace kjit;
using enum BinaryKind;

static int64_t onInt64(BinaryKind kind, int64_t a, int64_t b) {
  return evaluate(kind, Scalar::ofInt64(a), Scalar::ofInt64(b)).asSigned();
}

static Scalar real(double value) {
  return Scalar::ofFloat(dtype::float64, value);
}

TEST(Arithmetic, DivisionRoundsDown) {
  for (int64_t a = -20; a <= 20; ++a) {
    for (int64_t b : {-7, -2, -1, 1, 3, 20}) {
      auto quotient = int64_t(std::floor(double(a) / double(b)));
      EXPECT_EQ(onInt64(FloorDiv, a, b), quotient);
      EXPECT_EQ(onInt64(Mod, a, b), a - (quotient * b));
    }
  }
}

TEST(Arithmetic, NothingIsUndefined) {
  EXPECT_EQ(onInt64(FloorDiv, 5, 0), 0);
  EXPECT_EQ(onInt64(Mod, 5, 0), 0);
  EXPECT_EQ(onInt64(FloorDiv, INT64_MIN, -1), INT64_MIN);
  EXPECT_EQ(onInt64(Mod, INT64_MIN, -1), 0);
  EXPECT_EQ(onInt64(Add, INT64_MAX, 1), INT64_MIN);
  EXPECT_EQ(onInt64(Mul, INT64_MIN, -1), INT64_MIN);
  EXPECT_EQ(onInt64(SaturatingAdd, INT64_MAX, 1), INT64_MAX);
  EXPECT_EQ(onInt64(SaturatingAdd, -2, INT64_MIN), INT64_MIN);
  EXPECT_EQ(negate(Scalar::ofInt64(INT64_MIN)).asSigned(), INT64_MIN);
}

TEST(Arithmetic, ShiftsOutOfRangeLeaveTheFill) {
  for (int64_t count : {-1, 64, 1000}) {
    EXPECT_EQ(onInt64(Shl, 1, count), 0);
    EXPECT_EQ(onInt64(Shr, INT64_MAX, count), 0);
    EXPECT_EQ(onInt64(Shr, INT64_MIN, count), -1);
  }
}

TEST(Arithmetic, UnsignedValuesKeepTheirOrder) {
  Scalar highest = Scalar::ofInteger(dtype::uint64, -1);
  Scalar one = Scalar::ofInteger(dtype::uint64, 1);
  EXPECT_TRUE(evaluate(Comparison::Gt, highest, one));
  EXPECT_EQ(evaluate(Shr, highest, one).asSigned(), INT64_MAX);
  EXPECT_EQ(evaluate(Mul, highest, highest), one);
}

TEST(Arithmetic, Floats) {
  Scalar large = Scalar::ofFloat(dtype::float32, 1 << 24);
  EXPECT_EQ(evaluate(Add, large, Scalar::ofFloat(dtype::float32, 1)), large);
  EXPECT_EQ(evaluate(Div, real(-1), real(0)), real(-HUGE_VAL));
  EXPECT_EQ(evaluate(Max, real(NAN), real(2)), real(2));
  EXPECT_EQ(evaluate(Min, real(0.0), real(-0.0)), real(-0.0));
  EXPECT_FALSE(evaluate(Comparison::Ge, real(NAN), real(NAN)));
  EXPECT_TRUE(evaluate(Comparison::Ne, real(NAN), real(NAN)));
}

TEST(Arithmetic, InverseAndMirror) {
  using enum Comparison;
  Scalar zero = Scalar::ofInt64(0);
  for (Comparison comparison : {Eq, Ne, Lt, Le, Gt, Ge}) {
    for (int64_t value : {-1, 0, 1}) {
      Scalar other = Scalar::ofInt64(value);
      bool holds = evaluate(comparison, other, zero);
      EXPECT_NE(evaluate(inverse(comparison), other, zero), holds);
      EXPECT_EQ(evaluate(mirror(comparison), zero, other), holds);
    }
  }
}
