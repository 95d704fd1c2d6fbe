#include "SpecialFunctions.h"

#include <cmath>
#include <numbers>

using namespace kjit;
using Real = long double;

static constexpr Real pi = std::numbers::pi_v<Real>;
static constexpr Real sqrt2 = std::numbers::sqrt2_v<Real>;
static constexpr Real invSqrtPi = std::numbers::inv_sqrtpi_v<Real>;
/// Each doubles the digits of a first guess that has one.
static constexpr int newtonSteps = 7;

Real special::erfinv(Real y) {
  if (std::abs(y) > 0.5)
    return std::copysign(erfcinv(1 - std::abs(y)), y);
  Real x = y / (2 * invSqrtPi);
  for (int step = 0; step < newtonSteps && y != 0; ++step)
    x -= (std::erf(x) - y) * std::exp(x * x) / (2 * invSqrtPi);
  return x;
}

Real special::erfcinv(Real y) {
  if (y >= 0.5)
    return y > 1.5 ? -erfcinv(2 - y) : erfinv(1 - y);
  Real x = std::sqrt(-std::log(y));
  // On the logarithm, which is nearly a parabola in the tail.
  for (int step = 0; step < newtonSteps && y > 0; ++step)
    x += std::log(std::erfc(x) / y) * erfcx(x) / (2 * invSqrtPi);
  return x;
}

Real special::erfcx(Real x) {
  constexpr Real asymptoticFrom = 25;
  if (x < asymptoticFrom)
    return std::exp(x * x) * std::erfc(x);
  Real series = 1;
  for (int odd = 19; odd > 0; odd -= 2)
    series = 1 - series * odd / (2 * x * x);
  return series * invSqrtPi / x;
}

Real special::normcdf(Real x) { return std::erfc(-x / sqrt2) / 2; }
Real special::normcdfinv(Real p) { return 0 - sqrt2 * erfcinv(2 * p); }

Real special::sinpi(Real x) {
  Real turn = std::remainder(x, Real(2));
  if (std::abs(turn) > 0.5)
    turn = std::copysign(Real(1), turn) - turn;
  return turn == 0 ? std::copysign(turn, x) : std::sin(pi * turn);
}

Real special::cospi(Real x) {
  return std::sin(pi * (0.5 - std::abs(std::remainder(x, Real(2)))));
}
