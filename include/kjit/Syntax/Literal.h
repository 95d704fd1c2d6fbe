// The values that Python source can spell.

#ifndef KJIT_SYNTAX_LITERAL_H
#define KJIT_SYNTAX_LITERAL_H

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/ArrayRef.h"

#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace kjit::ast {

struct None {};
struct Ellipsis {};

/// An integer of any size. It is never negative: `-1` is a `UnaryOp`.
struct Integer {
  /// Least significant first. The last is not zero, unless it is the only one.
  llvm::ArrayRef<uint64_t> words;

  /// The value, if it fits.
  std::optional<uint64_t> asUInt64() const {
    return words.size() == 1 ? std::optional(words[0]) : std::nullopt;
  }
  /// The value as an unsigned number, 64 bits wide for each word.
  llvm::APInt asAPInt() const { return {unsigned(words.size() * 64), words}; }
};

struct Imaginary {
  double value;
};

/// UTF-8. An escape such as "\ud800" gives the three bytes of that surrogate.
struct Str {
  std::string_view text;
};

struct Bytes {
  std::string_view data;
};

using Literal =
    std::variant<None, Ellipsis, bool, Integer, double, Imaginary, Str, Bytes>;

/// Python's `ascii(value)`. An integer too long for that is in hexadecimal.
std::string repr(const Literal &value);

} // namespace kjit::ast

#endif // KJIT_SYNTAX_LITERAL_H
