#include "kjit/Host/Launch/Parameters.h"

#include <gtest/gtest.h>

using namespace kjit;
using Kind = LaunchConditions::Step::Kind;

static const LaunchConfig config{{2, 3, 4}, {5, 6, 7}, 64};

/// The bits of the conditions that are not met.
static uint64_t failed(const LaunchConditions &program,
                       const std::vector<Argument> &arguments) {
  return ~findMetConditions(program, config, arguments);
}

/// Whether the last step gives just so much.
static bool gives(const std::vector<LaunchConditions::Step> &steps,
                  int64_t value, const std::vector<Argument> &arguments = {}) {
  auto last = uint32_t(steps.size() - 1);
  return failed({steps, {{last, value}, {last, value + 1}}}, arguments) == 0b10;
}

static std::vector<LaunchConditions::Step> combining(Kind kind, int64_t one,
                                                     int64_t other) {
  return {{Kind::Constant, one}, {Kind::Constant, other}, {kind, 0, 1}};
}

TEST(Conditions, ReadTheLaunch) {
  std::vector<Argument> arguments{
      Scalar::ofInteger(dtype::int8, -3),
      ArrayView::contiguous(0, dtype::float32, {10, 20})};
  EXPECT_TRUE(gives({{Kind::Number, 0}}, -3, arguments));
  EXPECT_TRUE(gives({{Kind::Extent, 1, 1}}, 20, arguments));
  EXPECT_TRUE(gives({{Kind::Grid, 1}}, 3));
  EXPECT_TRUE(gives({{Kind::Block, 2}}, 7));
  EXPECT_TRUE(gives({{Kind::SharedBytes}}, 64));
}

TEST(Conditions, ComputeAsPythonDoes) {
  EXPECT_TRUE(gives(combining(Kind::Add, -7, 2), -5));
  EXPECT_TRUE(gives(combining(Kind::Mul, -7, 2), -14));
  EXPECT_TRUE(gives(combining(Kind::FloorDiv, -7, 2), -4));
  EXPECT_TRUE(gives(combining(Kind::Min, -7, 2), -7));
  EXPECT_TRUE(gives(combining(Kind::Max, -7, 2), 2));
}

TEST(Conditions, NoneIsMetIfAStepHasNoValue) {
  for (const auto &steps :
       {combining(Kind::Add, INT64_MAX, 1), combining(Kind::Mul, INT64_MIN, -1),
        combining(Kind::FloorDiv, 1, 0), combining(Kind::FloorDiv, 1, -1)})
    EXPECT_EQ(failed({steps, {{2, INT64_MIN}}}, {}),
              LaunchFacts::allConditions);
  EXPECT_EQ(failed({{{Kind::Number, 0}}, {{0, INT64_MIN}}},
                   {Scalar::ofInteger(dtype::uint64, -1)}),
            LaunchFacts::allConditions);
}

TEST(Conditions, ThoseThatShareABitMustAllBeMet) {
  for (size_t failing : {1, 65}) {
    LaunchConditions program{{{Kind::Constant, 0}}};
    program.conditions.resize(100);
    program.conditions[failing].least = 1;
    EXPECT_EQ(failed(program, {}), 0b10U);
  }
}

TEST(Conditions, SmallNumbersAreNearZero) {
  auto isSmall = [](ScalarType type, int64_t value) {
    std::vector<Argument> arguments{Scalar::ofInt64(INT64_MAX),
                                    Scalar::ofInteger(type, value)};
    return hasSmallNumbers({.smallParameters = {1}}, arguments);
  };
  for (int64_t sign : {1, -1}) {
    EXPECT_TRUE(isSmall(dtype::int64, sign * LaunchFacts::smallCount));
    EXPECT_FALSE(isSmall(dtype::int64, sign * (LaunchFacts::smallCount + 1)));
  }
  EXPECT_FALSE(isSmall(dtype::int64, INT64_MIN));
  EXPECT_FALSE(isSmall(dtype::uint64, -1));
}
