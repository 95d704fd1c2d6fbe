#include "kjit/Types/Scalar.h"

#include "kjit/Types/Time.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cassert>
#include <charconv>
#include <cmath>
#include <ostream>

using namespace kjit;
using llvm::APFloat;

static const llvm::fltSemantics &formatOf(ScalarType type) {
  return type == dtype::float64   ? APFloat::IEEEdouble()
         : type == dtype::float32 ? APFloat::IEEEsingle()
         : type == dtype::float16 ? APFloat::IEEEhalf()
                                  : APFloat::BFloat();
}

static APFloat roundedHalf(ScalarType type, double value) {
  APFloat half(value);
  bool isInexact = false;
  half.convert(formatOf(type), APFloat::rmNearestTiesToEven, &isInexact);
  return half;
}

Scalar Scalar::ofInteger(ScalarType type, int64_t value) {
  assert(!type.isInexact());
  Scalar result;
  result.scalarType = type;
  if (type.isBool())
    result.integer = value != 0;
  else if (!type.isUnsigned())
    result.integer = llvm::SignExtend64(value, type.bits());
  else
    result.integer = int64_t(uint64_t(value) & llvm::maxUIntN(type.bits()));
  return result;
}

Scalar Scalar::ofFloat(ScalarType type, double real, double imag) {
  assert(type.isInexact());
  auto round = [&](double part) {
    if (type.isHalf())
      return roundedHalf(type, part).convertToDouble();
    return type.part() == dtype::float32 ? double(float(part)) : part;
  };
  Scalar result;
  result.scalarType = type;
  result.realPart = round(real);
  result.imagPart = type.isComplex() ? round(imag) : 0;
  return result;
}

Scalar Scalar::ofBits(ScalarType type, uint64_t bits) {
  if (!type.isFloat())
    return ofInteger(type, int64_t(bits));
  llvm::APInt word = llvm::APInt(64, bits).trunc(type.bits());
  return ofFloat(type, APFloat(formatOf(type), word).convertToDouble());
}

uint64_t Scalar::bits() const {
  ScalarType type = scalarType.part();
  if (!type.isFloat())
    return asUnsigned();
  if (type.isHalf())
    return roundedHalf(type, realPart).bitcastToAPInt().getZExtValue();
  return type == dtype::float32 ? std::bit_cast<uint32_t>(float(realPart))
                                : std::bit_cast<uint64_t>(realPart);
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
  if (scalarType.isInexact())
    return to.isInexact() ? ofFloat(to, realPart, imagPart)
                          : ofInteger(to, saturate(realPart, to));
  if (!to.isInexact())
    return ofInteger(to, integer);
  // Going through double would round twice.
  APFloat rounded(formatOf(to.part()));
  rounded.convertFromAPInt(llvm::APInt(64, integer), !scalarType.isUnsigned(),
                           APFloat::rmNearestTiesToEven);
  return ofFloat(to, rounded.convertToDouble());
}

bool Scalar::operator==(const Scalar &other) const {
  auto bits = [](double part) { return std::bit_cast<uint64_t>(part); };
  return scalarType == other.scalarType && integer == other.integer &&
         bits(realPart) == bits(other.realPart) &&
         bits(imagPart) == bits(other.imagPart);
}

/// The double of the fewest digits that rounds to a finite half.
static double shortened(double value, ScalarType type) {
  for (int digits = 0;; ++digits) {
    std::array<char, 32> text{};
    double shorter = 0;
    std::from_chars(text.data(),
                    std::to_chars(text.data(), text.data() + text.size(), value,
                                  std::chars_format::scientific, digits)
                        .ptr,
                    shorter);
    if (Scalar::ofFloat(type, shorter).real() == value)
      return shorter;
  }
}

static std::string shortestDigits(double value, ScalarType type) {
  if (std::isnan(value))
    return "nan";
  if (type.isHalf() && std::isfinite(value))
    value = shortened(value, type);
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
  if (type.isTime())
    return out << formatTime(value);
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
