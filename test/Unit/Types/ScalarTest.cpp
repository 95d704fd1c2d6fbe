#include "kjit/Types/Scalar.h"
#include "kjit/Support/Text.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace kjit;

static Scalar real(double value) {
  return Scalar::ofFloat(dtype::float64, value);
}

TEST(Scalar, IntegersWrap) {
  EXPECT_EQ(Scalar::ofInt64(200).cast(dtype::int8).asSigned(), -56);
  EXPECT_EQ(Scalar::ofInt64(-1).cast(dtype::uint16).asSigned(), 65535);
  EXPECT_TRUE(Scalar::ofInt64(256).cast(dtype::boolean).isTrue());
}

TEST(Scalar, FloatsSaturate) {
  EXPECT_EQ(real(-2.9).cast(dtype::int32).asSigned(), -2);
  EXPECT_EQ(real(-2.9).cast(dtype::uint32).asSigned(), 0);
  EXPECT_EQ(real(300).cast(dtype::uint8).asSigned(), 255);
  EXPECT_EQ(real(0x1p63).cast(dtype::int64).asSigned(), INT64_MAX);
  EXPECT_EQ(real(-HUGE_VAL).cast(dtype::int64).asSigned(), INT64_MIN);
  EXPECT_EQ(real(0x1p64).cast(dtype::uint64).asUnsigned(), UINT64_MAX);
  EXPECT_EQ(real(NAN).cast(dtype::int64).asSigned(), 0);
  EXPECT_TRUE(real(NAN).cast(dtype::boolean).isTrue());
}

TEST(Scalar, AnIntegerRoundsOnceToFloat32) {
  int64_t justAboveATie = (int64_t(1) << 60) + (int64_t(1) << 36) + 1;
  EXPECT_EQ(Scalar::ofInt64(justAboveATie).cast(dtype::float32).real(),
            0x1p60 + 0x1p37);
}

TEST(Scalar, EqualityIsByTypeAndBits) {
  EXPECT_EQ(real(NAN), real(NAN));
  EXPECT_NE(real(0.0), real(-0.0));
  EXPECT_NE(Scalar::ofInt64(1), Scalar::ofInteger(dtype::int32, 1));
}

TEST(Scalar, PrintsAsPythonDoes) {
  EXPECT_EQ(concat(Scalar::ofBool(true)), "True");
  EXPECT_EQ(concat(Scalar::ofInteger(dtype::uint64, -1)),
            "18446744073709551615");
  EXPECT_EQ(concat(real(-3)), "-3.0");
  EXPECT_EQ(concat(real(1e16)), "1e+16");
  EXPECT_EQ(concat(real(-HUGE_VAL)), "-inf");
  EXPECT_EQ(concat(Scalar::ofFloat(dtype::float32, 0.1)), "0.1");
  EXPECT_EQ(concat(Scalar::ofFloat(dtype::complex128, 1, -2.5)), "(1-2.5j)");
}

TEST(ScalarType, NamesRoundTrip) {
  for (ScalarType type : dtype::all)
    EXPECT_EQ(ScalarType::fromName(type.name()), type);
  EXPECT_EQ(ScalarType::fromName("float33"), std::nullopt);
}
