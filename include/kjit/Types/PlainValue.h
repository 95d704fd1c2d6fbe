#ifndef KJIT_TYPES_PLAINVALUE_H
#define KJIT_TYPES_PLAINVALUE_H

#include "kjit/Types/Scalar.h"

#include <vector>

namespace kjit {

/// A Python value that is only data: a literal, or the value of an option.
struct PlainValue {
  enum class Kind : uint8_t { None, Number, Text, Tuple, List, Dict, Other };

  Kind kind = Kind::None;
  /// Of `Other`, only whether it is true is known, and that is here.
  Scalar number;
  /// A string's value. For a literal of another kind, its source.
  std::string text;
  /// A dict has each key and then its value.
  std::vector<PlainValue> items;

  static PlainValue of(Scalar number) { return {Kind::Number, number}; }
  static PlainValue ofText(std::string text) {
    return {Kind::Text, {}, std::move(text)};
  }

  bool isTrue() const {
    return kind == Kind::Text ? !text.empty()
                              : number.isTrue() || !items.empty();
  }
  /// An integer or a bool that an int64 holds.
  std::optional<int64_t> integer() const {
    bool isHuge = number.type().isUnsigned() && number.asSigned() < 0;
    if (kind != Kind::Number || !number.type().isIntegerOrBool() || isHuge)
      return std::nullopt;
    return number.asSigned();
  }
};

} // namespace kjit

#endif // KJIT_TYPES_PLAINVALUE_H
