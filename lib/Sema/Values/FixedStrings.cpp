#include "Values/FixedStrings.h"

#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/Records.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

bool sema::isString(const Type &type) {
  return type.is(Kind::String) || type.is(Kind::Bytes) ||
         type.is(Kind::FixedString);
}

static bool isBytes(const Type &type) {
  return type.compound() ? type.compound()->kind == Compound::Kind::Bytes
                         : type.is(Kind::Bytes);
}

static Value unitOf(const Type &string, uint32_t code) {
  return Value::constant(
      Scalar::ofInteger(isBytes(string) ? dtype::uint8 : dtype::uint32, code));
}

/// A literal's text is UTF-8.
static Values unitsOf(const Value &string) {
  if (string.type.is(Kind::FixedString))
    return string.items();
  std::vector<uint32_t> codes;
  for (char byte : string.type.text()) {
    auto bits = uint8_t(byte);
    if (isBytes(string.type))
      codes.push_back(bits);
    else if (isContinuationByte(byte) && !codes.empty())
      codes.back() = codes.back() << 6 | (bits & 0x3F);
    else
      codes.push_back(bits & (0x7F >> std::countl_one(bits)));
  }
  Values units;
  for (uint32_t code : codes)
    units.push_back(unitOf(string.type, code));
  return units;
}

static int64_t capacityOf(Builder &b, const Value &place) {
  constexpr int64_t longest = 1024;
  const Compound &string = *place.type.compound();
  int64_t capacity = string.bytes / wordOf(string).bytes;
  if (capacity > longest)
    b.fail("unsupported"_diag, "a kernel can read and write strings of up to ",
           longest, " characters, not ", string,
           "; pass a view of it as an array of integers");
  return capacity;
}

Value sema::loadString(Builder &b, const Value &place) {
  Value words = wordsOf(b, place);
  Values units(capacityOf(b, place));
  for (auto [index, unit] : llvm::enumerate(units))
    unit = loadElement(b, words, {Value::integer(int64_t(index))});
  return b.tuple(units, Kind::FixedString, LayoutInfo{place.type.compound()});
}

void sema::storeString(Builder &b, const Value &place, const Value &string) {
  if (!isString(string.type) || isBytes(string.type) != isBytes(place.type))
    b.fail("bad-assignment"_diag, "cannot assign ", string.type, " to ",
           place.type, "; it takes ",
           isBytes(place.type) ? "bytes, such as b'abc'" : "a string");
  Values units = unitsOf(string);
  units.resize(capacityOf(b, place), unitOf(place.type, 0));
  Value words = wordsOf(b, place);
  if (words.rank() > 1)
    return assignElements(b, words, b.tuple(units));
  for (auto [index, unit] : llvm::enumerate(units))
    b.emit(code::Store{}, {unit, words, Value::integer(int64_t(index))});
}

Value sema::stringLength(Builder &b, const Value &string) {
  Values units = unitsOf(string);
  if (!string.type.is(Kind::FixedString))
    return Value::integer(int64_t(units.size()));
  Value length = Value::integer(0);
  for (auto [index, unit] : llvm::enumerate(units))
    length = b.select(b.cast(unit, dtype::boolean),
                      Value::integer(int64_t(index) + 1), length);
  return length;
}

Value sema::compareStrings(Builder &b, Comparison comparison, const Value &lhs,
                           const Value &rhs) {
  if (isBytes(lhs.type) != isBytes(rhs.type))
    b.fail("bad-operands"_diag, "bytes are never equal to a string; write the "
                                "literal with or without a b");
  Values left = unitsOf(lhs);
  Values right = unitsOf(rhs);
  // What decides if no code unit differs.
  Value leftLength = stringLength(b, lhs);
  Value result = b.compare(comparison, leftLength, stringLength(b, rhs));
  size_t count = std::max(left.size(), right.size());
  left.resize(count, unitOf(lhs.type, 0));
  right.resize(count, unitOf(rhs.type, 0));
  for (auto [x, y] : llvm::zip(llvm::reverse(left), llvm::reverse(right))) {
    Value differs = b.compare(Comparison::Ne, x, y);
    result = b.select(differs, b.compare(comparison, x, y), result);
  }
  return result.withWeak(true);
}
