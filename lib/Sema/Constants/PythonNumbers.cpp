#include "Constants/PythonNumbers.h"

#include "Promotion.h"

#include <cmath>
#include <complex>

using namespace kjit;
using namespace kjit::sema;
using enum ast::Operator;

bool python::isNumber(const Type &value) {
  return (value.constant() && !value.element().isTime()) ||
         value.is(Type::Kind::WideInteger);
}

Type python::integer(WideInt value) {
  for (ScalarType type : {dtype::int64, dtype::uint64})
    if (value >= lowestOf(type) && value <= highestOf(type))
      return Type::ofConstant(Scalar::ofInteger(type, int64_t(value)), true);
  return Type::of(Type::Kind::WideInteger, WideIntegerInfo{value});
}

Type python::real(double value) {
  return Type::ofConstant(Scalar::ofFloat(dtype::float64, value), true);
}

Type python::boolean(bool value) {
  return Type::ofConstant(Scalar::ofBool(value), true);
}

std::optional<WideInt> python::asInteger(const Type &value) {
  if (const auto *wide = value.as<WideIntegerInfo>())
    return wide->value;
  if (value.constant() && value.element().isIntegerOrBool())
    return toWide(*value.constant());
  return std::nullopt;
}

std::optional<double> python::asReal(const Type &value) {
  if (std::optional<WideInt> whole = asInteger(value))
    return double(*whole);
  if (value.constant() && value.element().isFloat())
    return value.constant()->real();
  return std::nullopt;
}

std::optional<Type> python::truncate(double value) {
  if (std::isnan(value) || std::abs(value) >= 0x1p126)
    return std::nullopt;
  return integer(WideInt(value));
}

std::optional<BinaryKind> python::binaryKindOf(ast::Operator op) {
  using Kind = BinaryKind;
  const std::pair<ast::Operator, Kind> kinds[] = {
      {Add, Kind::Add},    {Sub, Kind::Sub},           {Mult, Kind::Mul},
      {Div, Kind::Div},    {FloorDiv, Kind::FloorDiv}, {Mod, Kind::Mod},
      {BitAnd, Kind::And}, {BitOr, Kind::Or},          {BitXor, Kind::Xor},
      {LShift, Kind::Shl}, {RShift, Kind::Shr}};
  for (auto [candidate, kind] : kinds)
    if (candidate == op)
      return kind;
  return std::nullopt;
}

std::optional<Comparison> python::comparisonOf(ast::CmpOperator op) {
  static_assert(Comparison(ast::CmpOperator::Eq) == Comparison::Eq &&
                Comparison(ast::CmpOperator::GtE) == Comparison::Ge);
  return op <= ast::CmpOperator::GtE ? std::optional(Comparison(op))
                                     : std::nullopt;
}

static std::optional<WideInt> power(WideInt base, WideInt exponent) {
  WideInt result = 1;
  for (; exponent > 0; exponent /= 2)
    if ((exponent % 2 && __builtin_mul_overflow(result, base, &result)) ||
        (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
      return std::nullopt;
  return result;
}

static std::optional<WideInt> onIntegers(ast::Operator op, WideInt a,
                                         WideInt b) {
  WideInt result = 0;
  auto unless = [&](bool overflowed) {
    return overflowed ? std::nullopt : std::optional(result);
  };
  switch (op) {
  case Add:
    return unless(__builtin_add_overflow(a, b, &result));
  case Sub:
    return unless(__builtin_sub_overflow(a, b, &result));
  case Mult:
    return unless(__builtin_mul_overflow(a, b, &result));
  case FloorDiv:
    if (b == -1)
      return onIntegers(Sub, 0, a);
    return b == 0 ? std::nullopt : std::optional(floorDivide(a, b));
  case Mod:
    if (b == 0)
      return std::nullopt;
    result = b == -1 ? 0 : a % b;
    return result != 0 && (result < 0) != (b < 0) ? result + b : result;
  case Pow:
    return b < 0 ? std::nullopt : power(a, b);
  case LShift:
    return unless(b < 0 || b > 126 ||
                  __builtin_mul_overflow(a, WideInt(1) << int(b), &result));
  case RShift:
    return b < 0 ? std::nullopt
                 : std::optional(a >> int(std::min<WideInt>(b, 127)));
  case BitAnd:
    return a & b;
  case BitOr:
    return a | b;
  case BitXor:
    return a ^ b;
  default:
    return std::nullopt;
  }
}

template <typename Number>
static std::optional<Number> onField(ast::Operator op, Number a, Number b) {
  switch (op) {
  case Add:
    return a + b;
  case Sub:
    return a - b;
  case Mult:
    return a * b;
  case Div:
    return b == Number() ? std::nullopt : std::optional(a / b);
  default:
    return std::nullopt;
  }
}

static std::optional<double> onReals(ast::Operator op, double a, double b) {
  if (op == Pow) {
    double result = std::pow(a, b);
    return std::isfinite(result) ? std::optional(result) : std::nullopt;
  }
  if ((op != Mod && op != FloorDiv) || b == 0)
    return onField(op, a, b);
  double truncated = std::fmod(a, b);
  bool adjusts = truncated != 0 && (truncated < 0) != (b < 0);
  if (op == Mod)
    return std::copysign(adjusts ? truncated + b : truncated, b);
  return std::copysign(std::round((a - truncated) / b - adjusts), a / b);
}

static std::complex<double> asComplex(const Type &value) {
  if (std::optional<double> real = python::asReal(value))
    return *real;
  return {value.constant()->real(), value.constant()->imag()};
}

/// Two Python numbers, or two NumPy scalars of one type.
static std::optional<Type> exactly(ast::Operator op, const Type &lhs,
                                   const Type &rhs) {
  std::optional<WideInt> a = python::asInteger(lhs);
  std::optional<WideInt> b = python::asInteger(rhs);
  if (a && b && op != Div && !(op == Pow && *b < 0 && lhs.weak())) {
    std::optional<WideInt> result = onIntegers(op, *a, *b);
    if (!result)
      return std::nullopt;
    bool staysBool = lhs.element().isBool() && rhs.element().isBool() &&
                     (op == BitAnd || op == BitOr || op == BitXor);
    return staysBool ? python::boolean(*result != 0) : python::integer(*result);
  }
  std::optional<double> x = python::asReal(lhs);
  std::optional<double> y = python::asReal(rhs);
  if (x && y) {
    std::optional<double> result = onReals(op, *x, *y);
    return result ? std::optional(python::real(*result)) : std::nullopt;
  }
  auto result = onField(op, asComplex(lhs), asComplex(rhs));
  if (!result)
    return std::nullopt;
  return Type::ofConstant(
      Scalar::ofFloat(dtype::complex128, result->real(), result->imag()), true);
}

static Type asNumpyScalar(const Type &value, ScalarType type) {
  const auto *wide = value.as<WideIntegerInfo>();
  Scalar scalar = !wide ? *value.constant()
                  : type.isInteger()
                      ? Scalar::ofInt64(int64_t(wide->value))
                      : Scalar::ofFloat(dtype::float64, double(wide->value));
  return Type::ofConstant(scalar.cast(type), false);
}

std::optional<Type> python::binary(ast::Operator op, const Type &lhs,
                                   const Type &rhs) {
  if (!isNumber(lhs) || !isNumber(rhs))
    return std::nullopt;
  if (lhs.weak() && rhs.weak())
    return exactly(op, lhs, rhs);
  ScalarType type = numpyOperatorType(op, lhs, rhs);
  Type a = asNumpyScalar(lhs, type);
  Type b = asNumpyScalar(rhs, type);
  // NumPy refuses a Python integer that its type cannot hold.
  if (type.isInteger() &&
      (asInteger(a) != asInteger(lhs) || asInteger(b) != asInteger(rhs)))
    return std::nullopt;
  std::optional<Type> result = exactly(op, a, b);
  return result ? std::optional(asNumpyScalar(*result, type)) : std::nullopt;
}

std::optional<Type> python::unary(ast::UnaryOperator op, const Type &operand) {
  if (op == ast::UnaryOperator::Not) {
    std::optional<bool> truth = operand.constantTruth();
    return truth ? std::optional(boolean(!*truth)) : std::nullopt;
  }
  if (!isNumber(operand) || (operand.element().isBool() && !operand.weak()))
    return std::nullopt;
  std::optional<WideInt> whole = asInteger(operand);
  if (!whole) {
    if (op == ast::UnaryOperator::Invert)
      return std::nullopt;
    return op == ast::UnaryOperator::UAdd
               ? operand
               : Type::ofConstant(negate(*operand.constant()), operand.weak());
  }
  if (op != ast::UnaryOperator::UAdd)
    whole = onIntegers(Sub, op == ast::UnaryOperator::Invert ? -1 : 0, *whole);
  if (!whole)
    return std::nullopt;
  return operand.weak() ? integer(*whole)
                        : asNumpyScalar(integer(*whole), operand.element());
}

static std::optional<bool> compareNumbers(Comparison comparison,
                                          const Type &lhs, const Type &rhs) {
  std::optional<WideInt> a = python::asInteger(lhs);
  std::optional<WideInt> b = python::asInteger(rhs);
  if (a && b)
    return evaluate(comparison, Scalar::ofInt64(*a > *b),
                    Scalar::ofInt64(*b > *a));
  ScalarType type = numpyCommonType(lhs, rhs);
  if (type.isComplex())
    return std::nullopt;
  // Python does not round an int to compare it with a float. That matters only
  // where rounding would make the two equal.
  std::optional<double> real = python::asReal(lhs);
  if (lhs.weak() && rhs.weak() && (a || b) && real == python::asReal(rhs))
    if (std::optional<Type> whole = python::truncate(*real))
      return compareNumbers(comparison, a ? lhs : *whole, b ? rhs : *whole);
  return evaluate(comparison, *asNumpyScalar(lhs, type).constant(),
                  *asNumpyScalar(rhs, type).constant());
}

/// Nothing for objects that kjit knows only by their path.
static std::optional<bool> areEqual(const Type &lhs, const Type &rhs) {
  using Kind = Type::Kind;
  if (python::isNumber(lhs) && python::isNumber(rhs))
    return compareNumbers(Comparison::Eq, lhs, rhs);
  if (lhs.is(Kind::DType) && rhs.is(Kind::DType))
    return lhs == rhs;
  for (const Type *side : {&lhs, &rhs})
    if (side->is(Kind::Library) || side->is(Kind::DType) ||
        side->countRegisters())
      return std::nullopt;
  if (lhs.kind() != rhs.kind() || lhs.items().size() != rhs.items().size() ||
      (!lhs.is(Kind::Tuple) && lhs.compound() != rhs.compound()))
    return false;
  if (lhs.items().empty())
    return lhs == rhs;
  for (size_t index = 0; index < lhs.items().size(); ++index)
    if (auto equal = areEqual(lhs.items()[index], rhs.items()[index]);
        equal != true)
      return equal;
  return true;
}

std::optional<bool> python::compare(ast::CmpOperator op, const Type &lhs,
                                    const Type &rhs) {
  using enum ast::CmpOperator;
  std::optional<Comparison> comparison = comparisonOf(op);
  if (comparison && isNumber(lhs) && isNumber(rhs))
    return compareNumbers(*comparison, lhs, rhs);

  std::optional<bool> holds;
  if (op == Eq || op == NotEq) {
    holds = areEqual(lhs, rhs);
  } else if (op == Is || op == IsNot) {
    bool withNone = lhs.is(Type::Kind::None) || rhs.is(Type::Kind::None);
    if (withNone && !lhs.is(Type::Kind::Library) &&
        !rhs.is(Type::Kind::Library))
      holds = lhs.kind() == rhs.kind();
  } else if ((op == In || op == NotIn) &&
             (rhs.is(Type::Kind::Tuple) || rhs.is(Type::Kind::List))) {
    holds = false;
    for (const Type &item : rhs.items())
      if (holds == false)
        holds = areEqual(lhs, item);
  }
  if (!holds)
    return std::nullopt;
  return *holds != (op == NotEq || op == IsNot || op == NotIn);
}
