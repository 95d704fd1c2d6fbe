#ifndef KJIT_SUPPORT_SCALARTYPE_H
#define KJIT_SUPPORT_SCALARTYPE_H

#include "kjit/Support/Export.h"

#include <array>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace kjit {

/// The type of a number, or of an array's elements.
struct KJIT_EXPORT ScalarType {
  enum class Kind : uint8_t { Bool, Unsigned, Signed, Float, Complex };

  Kind kind = Kind::Bool;
  /// The size in memory: 1 for bool, both parts for a complex number.
  uint8_t bytes = 1;

  constexpr bool isBool() const { return kind == Kind::Bool; }
  constexpr bool isSigned() const { return kind == Kind::Signed; }
  constexpr bool isUnsigned() const { return kind == Kind::Unsigned; }
  constexpr bool isInteger() const { return isSigned() || isUnsigned(); }
  constexpr bool isIntegerOrBool() const { return isInteger() || isBool(); }
  constexpr bool isFloat() const { return kind == Kind::Float; }
  constexpr bool isComplex() const { return kind == Kind::Complex; }
  constexpr unsigned bits() const { return bytes * 8U; }

  /// The type of a complex number's parts; any other type is its own part.
  constexpr ScalarType part() const {
    return isComplex() ? ScalarType{Kind::Float, uint8_t(bytes / 2)} : *this;
  }

  /// NumPy's name: "bool", "uint8", "complex64".
  std::string name() const;
  static std::optional<ScalarType> fromName(std::string_view name);

  friend constexpr bool operator==(ScalarType, ScalarType) = default;
};

KJIT_EXPORT std::ostream &operator<<(std::ostream &out, ScalarType type);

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
inline constexpr ScalarType float32{ScalarType::Kind::Float, 4};
inline constexpr ScalarType float64{ScalarType::Kind::Float, 8};
inline constexpr ScalarType complex64{ScalarType::Kind::Complex, 8};
inline constexpr ScalarType complex128{ScalarType::Kind::Complex, 16};

inline constexpr std::array all{boolean, uint8,     uint16,    uint32, uint64,
                                int8,    int16,     int32,     int64,  float32,
                                float64, complex64, complex128};
} // namespace dtype

} // namespace kjit

#endif // KJIT_SUPPORT_SCALARTYPE_H
