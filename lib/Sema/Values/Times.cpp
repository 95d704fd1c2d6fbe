#include "Values/Times.h"

#include "Promotion.h"
#include "Values/Casts.h"
#include "Values/Operators.h"
#include "kjit/Types/Time.h"

#include <cmath>

using namespace kjit;
using namespace kjit::sema;
using enum BinaryKind;
using Operator = ast::Operator;

Value sema::countOf(Builder &b, const Value &time) {
  return bitcast(b, time, dtype::int64);
}

static Value isNaT(Builder &b, const Value &time) {
  return b.compare(Comparison::Eq, countOf(b, time), Value::integer(notATime));
}

static Value eitherIsNaT(Builder &b, const Value &lhs, const Value &rhs) {
  Value first = isNaT(b, lhs);
  return b.binary(Or, first, isNaT(b, rhs));
}

static Value timeUnless(Builder &b, const Value &isLost, const Value &count,
                        ScalarType type) {
  return bitcast(b, b.select(isLost, Value::integer(notATime), count), type);
}

/// Nothing if one unit is no fixed multiple of the other.
static std::optional<Value> rescale(Builder &b, const Value &count,
                                    TimeUnit from, TimeUnit to) {
  if (std::optional<int64_t> ratio = unitRatio(from, to))
    return b.binary(Mul, count, Value::integer(*ratio));
  if (std::optional<int64_t> ratio = unitRatio(to, from);
      ratio && to != TimeUnit::Generic)
    return b.binary(FloorDiv, count, Value::integer(*ratio));
  return std::nullopt;
}

/// Between years or months and a unit of fixed length, by way of days.
static std::optional<Value> rescaleDate(Builder &b, const Value &count,
                                        TimeUnit from, TimeUnit to) {
  using enum TimeUnit;
  bool fromMonths = isCalendarUnit(from);
  std::optional<Value> start =
      rescale(b, count, from, fromMonths ? Months : Days);
  if (!start)
    return std::nullopt;
  Value end = b.callPrelude(fromMonths ? "calendar.first_day_of_month"
                                       : "calendar.month_of_day",
                            {*start});
  return rescale(b, end, fromMonths ? Days : Months, to);
}

Value sema::convertTime(Builder &b, const Value &value, ScalarType to) {
  ScalarType from = value.element();
  if (from.isTimedelta() && to.isBool())
    return b.cast(countOf(b, value), to);
  if (from.isIntegerOrBool())
    return bitcast(b, b.cast(value, dtype::int64), to);
  if (from.kind != to.kind)
    b.fail("bad-time-conversion"_diag, "cannot convert ", from, " to ", to,
           "; np.int64(t) is a time's count, and np.timedelta64(n, unit) or "
           "np.datetime64(n, unit) makes one");
  Value count = countOf(b, value);
  std::optional<Value> converted = rescale(b, count, from.unit, to.unit);
  if (!converted && from.isDatetime() &&
      isCalendarUnit(from.unit) != isCalendarUnit(to.unit))
    converted = rescaleDate(b, count, from.unit, to.unit);
  if (!converted)
    b.fail("bad-time-conversion"_diag, "cannot convert ", from, " to ", to,
           ": no fixed 64-bit number of one unit makes the other; give the "
           "operands nearer units");
  return timeUnless(b, isNaT(b, value), *converted, to);
}

/// As in NumPy, an integer beside a time counts that time's unit.
static Value asTime(Builder &b, const Value &value) {
  return value.element().isIntegerOrBool() ? b.cast(value, dtype::timedelta64)
                                           : value;
}

/// Gives two times the finer of their units.
static void shareUnit(Builder &b, Value &lhs, Value &rhs) {
  TimeUnit unit = std::max(lhs.element().unit, rhs.element().unit);
  lhs = b.cast(lhs, lhs.element().withUnit(unit));
  rhs = b.cast(rhs, rhs.element().withUnit(unit));
}

static std::optional<Value> addOrSubtract(Builder &b, BinaryKind kind,
                                          Value lhs, Value rhs) {
  ScalarType left = lhs.element();
  ScalarType right = rhs.element();
  if (!left.isTime() || !right.isTime() ||
      (right.isDatetime() && left.isDatetime() != (kind == Sub)))
    return std::nullopt;
  shareUnit(b, lhs, rhs);
  ScalarType type =
      left.kind == right.kind ? dtype::timedelta64 : dtype::datetime64;
  Value count = countOf(b, lhs);
  count = b.binary(kind, count, countOf(b, rhs));
  return timeUnless(b, eitherIsNaT(b, lhs, rhs), count,
                    type.withUnit(lhs.element().unit));
}

/// A span times or by a real number, rounded toward zero.
static Value scale(Builder &b, bool divides, const Value &span,
                   const Value &factor) {
  Value count = countOf(b, span);
  Value isLost = isNaT(b, span);
  if (factor.element().isFloat()) {
    Value real = b.cast(count, dtype::float64);
    real = b.binary(divides ? Div : Mul, real, b.cast(factor, dtype::float64));
    Value fits = b.compare(Comparison::Lt, b.math("fabs", real),
                           floatAs(0x1p63, dtype::float64));
    isLost = b.binary(Or, isLost, b.logicalNot(fits));
    return timeUnless(b, isLost, b.cast(real, dtype::int64), span.element());
  }
  Value whole = b.cast(factor, dtype::int64);
  if (!divides)
    return timeUnless(b, isLost, b.binary(Mul, count, whole), span.element());
  isLost =
      b.binary(Or, isLost, b.compare(Comparison::Eq, whole, Value::integer(0)));
  return timeUnless(
      b, isLost, b.callPrelude("arithmetic.truncated_quotient", {count, whole}),
      span.element());
}

static Value divideSpans(Builder &b, Operator op, Value lhs, Value rhs) {
  shareUnit(b, lhs, rhs);
  Value isLost = eitherIsNaT(b, lhs, rhs);
  Value x = countOf(b, lhs);
  Value y = countOf(b, rhs);
  if (op == Operator::FloorDiv)
    return b.select(isLost, Value::integer(0), b.binary(FloorDiv, x, y));
  if (op == Operator::Mod) {
    isLost =
        b.binary(Or, isLost, b.compare(Comparison::Eq, y, Value::integer(0)));
    return timeUnless(b, isLost, b.binary(Mod, x, y), lhs.element());
  }
  x = b.cast(x, dtype::float64);
  return b.select(isLost, floatAs(NAN, dtype::float64),
                  b.binary(Div, x, b.cast(y, dtype::float64)));
}

std::optional<Value> sema::timeBinary(Builder &b, Operator op, const Value &lhs,
                                      const Value &rhs) {
  if (op == Operator::Add || op == Operator::Sub) {
    Value left = asTime(b, lhs);
    return addOrSubtract(b, op == Operator::Add ? Add : Sub, left,
                         asTime(b, rhs));
  }
  auto isReal = [](ScalarType type) {
    return type.isIntegerOrBool() || type.isFloat();
  };
  ScalarType left = lhs.element();
  ScalarType right = rhs.element();
  bool divides = op == Operator::Div || op == Operator::FloorDiv;
  if (op == Operator::Mult && isReal(left) && right.isTimedelta())
    return scale(b, false, rhs, lhs);
  if ((op == Operator::Mult || divides) && left.isTimedelta() && isReal(right))
    return scale(b, divides, lhs, rhs);
  if ((op == Operator::Mod || divides) && left.isTimedelta() &&
      right.isTimedelta())
    return divideSpans(b, op, lhs, rhs);
  return std::nullopt;
}

Value sema::timeCompare(Builder &b, Comparison comparison, const Value &lhs,
                        const Value &rhs) {
  Value left = asTime(b, lhs);
  Value right = asTime(b, rhs);
  if (left.element().kind != right.element().kind)
    b.fail("bad-operands"_diag, "cannot compare ", lhs.type, " with ",
           rhs.type);
  shareUnit(b, left, right);
  Value count = countOf(b, left);
  Value holds = b.compare(comparison, count, countOf(b, right));
  return b.select(eitherIsNaT(b, left, right),
                  Value::boolean(comparison == Comparison::Ne), holds);
}
