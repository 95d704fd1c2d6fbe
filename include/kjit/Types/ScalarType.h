#ifndef KJIT_TYPES_SCALARTYPE_H
#define KJIT_TYPES_SCALARTYPE_H

#include "kjit/Support/Export.h"

#include <array>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kjit {

/// NumPy's units of time, each finer than the one before.
enum class TimeUnit : uint8_t {
  /// It takes the unit of whatever it meets.
  Generic,
  Years,
  Months,
  Weeks,
  Days,
  Hours,
  Minutes,
  Seconds,
  Milliseconds,
  Microseconds,
  Nanoseconds,
  Picoseconds,
  Femtoseconds,
  Attoseconds,
};

/// The type of a number or a time, or of an array's elements.
struct KJIT_EXPORT ScalarType {
  /// A time is a signed 64-bit count of its unit.
  enum class Kind : uint8_t {
    Bool,
    Unsigned,
    Signed,
    Float,
    Complex,
    Timedelta,
    Datetime,
  };

  Kind kind = Kind::Bool;
  /// The size in memory: 1 for bool, both parts for a complex number.
  uint8_t bytes = 1;
  /// Tells bfloat16 from float16.
  bool isBrainFloat = false;
  TimeUnit unit = TimeUnit::Generic;

  constexpr bool isBool() const { return kind == Kind::Bool; }
  constexpr bool isSigned() const { return kind == Kind::Signed; }
  constexpr bool isUnsigned() const { return kind == Kind::Unsigned; }
  constexpr bool isInteger() const { return isSigned() || isUnsigned(); }
  constexpr bool isIntegerOrBool() const { return isInteger() || isBool(); }
  constexpr bool isFloat() const { return kind == Kind::Float; }
  /// float16 or bfloat16.
  constexpr bool isHalf() const { return isFloat() && bytes == 2; }
  constexpr bool isComplex() const { return kind == Kind::Complex; }
  constexpr bool isInexact() const { return isFloat() || isComplex(); }
  constexpr bool isTimedelta() const { return kind == Kind::Timedelta; }
  constexpr bool isDatetime() const { return kind == Kind::Datetime; }
  constexpr bool isTime() const { return isTimedelta() || isDatetime(); }
  constexpr unsigned bits() const { return bytes * 8U; }

  /// The type of a complex number's parts; any other type is its own part.
  constexpr ScalarType part() const {
    return isComplex() ? ScalarType{Kind::Float, uint8_t(bytes / 2)} : *this;
  }
  constexpr ScalarType withUnit(TimeUnit other) const {
    return {.kind = kind, .bytes = bytes, .unit = other};
  }

  /// NumPy's name: "bool", "uint8", "complex64", "datetime64[D]".
  std::string name() const;
  static std::optional<ScalarType> fromName(std::string_view name);

  /// NumPy's `dtype.kind`. That of bfloat16 is 'V', as of raw bytes.
  char kindLetter() const;
  /// NumPy's `dtype.str` without the byte order: "f4", "M8[D]".
  std::string code() const;
  /// From `dtype.str` in the machine's byte order: "<f4", "|b1". bfloat16 is
  /// "<V2", while two raw bytes are "|V2".
  static std::optional<ScalarType> fromTypeString(std::string_view text);

  friend constexpr bool operator==(ScalarType, ScalarType) = default;
};

KJIT_EXPORT std::ostream &operator<<(std::ostream &out, ScalarType type);

/// NumPy's symbol: "D", "ms". That of `Generic` is empty.
KJIT_EXPORT std::string_view symbolOf(TimeUnit unit);
KJIT_EXPORT std::optional<TimeUnit> timeUnitOf(std::string_view symbol);

namespace dtype {
inline constexpr ScalarType boolean{ScalarType::Kind::Bool, 1};
inline constexpr ScalarType uint8{ScalarType::Kind::Unsigned, 1};
inline constexpr ScalarType uint16{ScalarType::Kind::Unsigned, 2};
inline constexpr ScalarType uint32{ScalarType::Kind::Unsigned, 4};
inline constexpr ScalarType uint64{ScalarType::Kind::Unsigned, 8};
inline constexpr ScalarType int8{ScalarType::Kind::Signed, 1};
inline constexpr ScalarType int16{ScalarType::Kind::Signed, 2};
inline constexpr ScalarType int32{ScalarType::Kind::Signed, 4};
inline constexpr ScalarType int64{ScalarType::Kind::Signed, 8};
inline constexpr ScalarType float16{ScalarType::Kind::Float, 2};
inline constexpr ScalarType bfloat16{ScalarType::Kind::Float, 2, true};
inline constexpr ScalarType float32{ScalarType::Kind::Float, 4};
inline constexpr ScalarType float64{ScalarType::Kind::Float, 8};
inline constexpr ScalarType complex64{ScalarType::Kind::Complex, 8};
inline constexpr ScalarType complex128{ScalarType::Kind::Complex, 16};
inline constexpr ScalarType timedelta64{ScalarType::Kind::Timedelta, 8};
inline constexpr ScalarType datetime64{ScalarType::Kind::Datetime, 8};

/// The types of numbers.
inline constexpr std::array all{
    boolean, uint8,   uint16,   uint32,  uint64,  int8,      int16,     int32,
    int64,   float16, bfloat16, float32, float64, complex64, complex128};
/// Those, and the times in each unit.
KJIT_EXPORT std::span<const ScalarType> allWithTimes();
} // namespace dtype

} // namespace kjit

#endif // KJIT_TYPES_SCALARTYPE_H
