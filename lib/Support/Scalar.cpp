#include "kjit/Support/Scalar.h"

#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cassert>
#include <charconv>
#include <cmath>
#include <ostream>

using namespace kjit;

Scalar Scalar::ofInteger(ScalarType type, int64_t value) {
  assert(type.isIntegerOrBool());
  Scalar result;
  result.scalarType = type;
  if (type.isBool())
    result.integer = value != 0;
  else if (type.isSigned())
    result.integer = llvm::SignExtend64(value, type.bits());
  else
    result.integer = int64_t(uint64_t(value) & llvm::maxUIntN(type.bits()));
  return result;
}

Scalar Scalar::ofFloat(ScalarType type, double real, double imag) {
  assert(type.isFloat() || type.isComplex());
  auto round = [&](double part) {
    return type.part() == dtype::float32 ? double(float(part)) : part;
  };
  Scalar result;
  result.scalarType = type;
  result.realPart = round(real);
  result.imagPart = type.isComplex() ? round(imag) : 0;
  return result;
}

static int64_t saturate(double value, ScalarType to) {
  if (std::isnan(value))
    return 0;
  if (to.isUnsigned()) {
    if (value >= std::ldexp(1.0, int(to.bits())))
      return -1;
    return value <= 0 ? 0 : int64_t(uint64_t(value));
  }
  double limit = std::ldexp(1.0, int(to.bits()) - 1);
  if (value >= limit)
    return llvm::maxIntN(to.bits());
  return value <= -limit ? llvm::minIntN(to.bits()) : int64_t(value);
}

Scalar Scalar::cast(ScalarType to) const {
  if (to.isBool())
    return ofBool(isTrue());
  if (!scalarType.isIntegerOrBool())
    return to.isInteger() ? ofInteger(to, saturate(realPart, to))
                          : ofFloat(to, realPart, imagPart);
  if (to.isInteger())
    return ofInteger(to, integer);
  // Going through double would round twice.
  if (to.part() == dtype::float32)
    return ofFloat(to, scalarType.isSigned() ? float(asSigned())
                                             : float(asUnsigned()));
  return ofFloat(to, scalarType.isSigned() ? double(asSigned())
                                           : double(asUnsigned()));
}

bool Scalar::operator==(const Scalar &other) const {
  auto bits = [](double part) { return std::bit_cast<uint64_t>(part); };
  return scalarType == other.scalarType && integer == other.integer &&
         bits(realPart) == bits(other.realPart) &&
         bits(imagPart) == bits(other.imagPart);
}

static std::string shortestDigits(double value, ScalarType type) {
  if (std::isnan(value))
    return "nan";
  std::array<char, 32> buffer{};
  double size = std::abs(value);
  auto format = size == 0 || (size >= 1e-4 && size < 1e16)
                    ? std::chars_format::fixed
                    : std::chars_format::scientific;
  char *begin = buffer.data();
  char *end = begin + buffer.size();
  end = type == dtype::float32
            ? std::to_chars(begin, end, float(value), format).ptr
            : std::to_chars(begin, end, value, format).ptr;
  return {begin, end};
}

std::ostream &kjit::operator<<(std::ostream &out, const Scalar &value) {
  ScalarType type = value.type();
  if (type.isBool())
    return out << (value.isTrue() ? "True" : "False");
  if (type.isSigned())
    return out << value.asSigned();
  if (type.isUnsigned())
    return out << value.asUnsigned();
  std::string real = shortestDigits(value.real(), type.part());
  if (type.isFloat()) {
    bool looksWhole = real.find_first_not_of("-0123456789") == real.npos;
    return out << real << (looksWhole ? ".0" : "");
  }
  std::string imag = shortestDigits(value.imag(), type.part());
  return out << "(" << real << (imag[0] == '-' ? "" : "+") << imag << "j)";
}
