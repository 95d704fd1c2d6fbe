#include "kjit/Syntax/ParseLiteral.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Syntax/Parser.h"

#include <cmath>

using namespace kjit;
using llvm::dyn_cast;
using Kind = PlainValue::Kind;

[[noreturn]] static void refuse(const ast::Expr &expr) {
  throw Error("not-a-literal"_diag, expr.range, "expected a literal");
}

static Scalar integerOf(const ast::Integer &integer, bool isNegative,
                        const ast::Expr &whole) {
  constexpr uint64_t signBit = uint64_t(1) << 63;
  std::optional<uint64_t> size = integer.asUInt64();
  if (!size || (isNegative && *size > signBit))
    throw Error("number-out-of-range"_diag,
                concat("the integer ", whole.range.text(),
                       " does not fit 64 bits; a float needs a decimal point"));
  if (isNegative)
    return Scalar::ofInt64(int64_t(0 - *size));
  return Scalar::ofInteger(*size < signBit ? dtype::int64 : dtype::uint64,
                           int64_t(*size));
}

/// A number with at most a sign. With `asFloat`, -0 keeps its sign.
static Scalar signedNumber(const ast::Expr &whole, bool asFloat = false) {
  const auto *sign = dyn_cast<ast::UnaryOp>(&whole);
  bool isNegative = sign && sign->op == ast::UnaryOperator::USub;
  bool hasSign = isNegative || (sign && sign->op == ast::UnaryOperator::UAdd);
  const ast::Expr &digits = hasSign ? *sign->operand : whole;
  auto inexact = [&](double size, bool isImaginary) {
    double value = isNegative ? -size : size;
    return isImaginary ? Scalar::ofFloat(dtype::complex128, 0, value)
                       : Scalar::ofFloat(dtype::float64, value);
  };

  if (const auto *name = dyn_cast<ast::Name>(&digits)) {
    std::string lower = llvm::StringRef(name->id).lower();
    llvm::StringRef word = lower;
    bool isImaginary = word.consume_back("j");
    if (word != "nan" && word != "inf" && word != "infinity")
      refuse(whole);
    return inexact(word == "nan" ? std::nan("") : HUGE_VAL, isImaginary);
  }
  const auto *constant = dyn_cast<ast::Constant>(&digits);
  if (!constant)
    refuse(whole);
  if (const auto *integer = std::get_if<ast::Integer>(&constant->value))
    return asFloat ? inexact(integerOf(*integer, false, whole)
                                 .cast(dtype::float64)
                                 .real(),
                             false)
                   : integerOf(*integer, isNegative, whole);
  const auto *real = std::get_if<double>(&constant->value);
  const auto *imaginary = std::get_if<ast::Imaginary>(&constant->value);
  if (!real && !imaginary)
    refuse(whole);
  double size = real ? *real : imaginary->value;
  if (std::isinf(size))
    throw Error("number-out-of-range"_diag,
                concat(whole.range.text(), " is outside the range of float64"));
  return inexact(size, imaginary != nullptr);
}

/// `1+2j`.
static Scalar complexNumber(const ast::BinOp &sum) {
  if (sum.op != ast::Operator::Add && sum.op != ast::Operator::Sub)
    refuse(sum);
  Scalar real = signedNumber(*sum.left, /*asFloat=*/true);
  Scalar imaginary = signedNumber(*sum.right);
  if (real.type().isComplex() || !imaginary.type().isComplex())
    refuse(sum);
  return Scalar::ofFloat(dtype::complex128, real.real(),
                         sum.op == ast::Operator::Sub ? -imaginary.imag()
                                                      : imaginary.imag());
}

static PlainValue valueOf(const ast::Expr &expr) {
  PlainValue value{.kind = Kind::Number,
                   .text = std::string(expr.range.text())};
  auto addItems = [&](Kind kind, ast::Exprs items) {
    value.kind = kind;
    for (const ast::Expr *item : items) {
      if (!item)
        refuse(expr);
      value.items.push_back(valueOf(*item));
    }
  };
  const auto *constant = dyn_cast<ast::Constant>(&expr);
  const ast::Literal *literal = constant ? &constant->value : nullptr;
  if (const auto *string = std::get_if<ast::Str>(literal))
    return PlainValue::ofText(std::string(string->text));

  if (std::get_if<ast::None>(literal)) {
    value.kind = Kind::None;
  } else if (const auto *truth = std::get_if<bool>(literal)) {
    value.number = Scalar::ofBool(*truth);
  } else if (const auto *tuple = dyn_cast<ast::Tuple>(&expr)) {
    addItems(Kind::Tuple, tuple->elts);
  } else if (const auto *list = dyn_cast<ast::List>(&expr)) {
    addItems(Kind::List, list->elts);
  } else if (const auto *dict = dyn_cast<ast::Dict>(&expr)) {
    value.kind = Kind::Dict;
    for (size_t index = 0; index < dict->keys.size(); ++index)
      addItems(Kind::Dict, {dict->keys[index], dict->values[index]});
  } else if (const auto *sum = dyn_cast<ast::BinOp>(&expr)) {
    value.number = complexNumber(*sum);
  } else {
    value.number = signedNumber(expr);
  }
  return value;
}

PlainValue kjit::parseLiteral(std::string_view text) {
  return valueOf(*ast::parseExpression("<literal>", text)->expression);
}
