#include "Constants/RecordLayouts.h"

#include "Constants/Libraries.h"
#include "kjit/Sema/Limits.h"
#include "kjit/Sema/Signatures.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MathExtras.h"

using namespace kjit;
using namespace kjit::sema;
using Field = Compound::Field;
using Kind = Type::Kind;

template <typename... Parts>
[[noreturn]] static void refuse(SourceRange where, const Parts &...parts) {
  throw Error("bad-type"_diag, where, concat(parts...));
}

static size_t countParts(const Compound &compound) {
  size_t count = compound.fields.size();
  for (const Field &field : compound.fields)
    count += field.type.compound ? countParts(*field.type.compound) : 0;
  return count;
}

static unsigned depthOf(const Compound &compound) {
  unsigned inner = 0;
  for (const Field &field : compound.fields)
    if (field.type.compound)
      inner = std::max(inner, depthOf(*field.type.compound));
  return inner + 1;
}

ParameterType sema::checkedType(Compound compound, SourceRange where) {
  if (depthOf(compound) > limits::typeDepth)
    refuse(where, "types may nest ", limits::typeDepth, " deep; flatten them");
  if (countParts(compound) > limits::tupleItems)
    refuse(where, "a type may have ", limits::tupleItems,
           " fields or items in all; hold more in an array");
  if (compound.isInMemory() &&
      (compound.bytes < 1 || compound.bytes > Compound::maxBytes))
    refuse(where, "a record or a string must take from 1 to ",
           Compound::maxBytes, " bytes");
  if (compound.kind == Compound::Kind::IntEnum) {
    const ParameterType &value = compound.fields.at(0).type;
    if (value.compound || value.rank || !value.element.isInteger())
      refuse(where, "an IntEnum's value must have an integer type, not ",
             value);
  }
  return ParameterType::of(std::move(compound));
}

ParameterType sema::stringType(Compound::Kind kind, int64_t length,
                               SourceRange where) {
  int64_t unit = kind == Compound::Kind::Unicode ? sizeof(char32_t) : 1;
  return checkedType(
      {.kind = kind, .bytes = std::clamp<int64_t>(length, 0, INT32_MAX) * unit},
      where);
}

/// "<U12" has the code 'U' and the length 12.
static std::optional<int64_t> lengthAfter(char code, llvm::StringRef text) {
  text = text.ltrim("<|=");
  int64_t length = 0;
  if (!text.consume_front({&code, 1}) || text.getAsInteger(10, length) ||
      length < 1 || length > Compound::maxBytes / 4)
    return std::nullopt;
  return length;
}

std::optional<ParameterType> sema::asItemType(const Type &value) {
  if (value.is(Kind::CompoundSpec) && value.compound()->isInMemory())
    return ParameterType::of(value.compound());
  if (std::optional<ScalarType> number = asDType(value))
    return ParameterType{*number};
  if (!value.is(Kind::String))
    return std::nullopt;
  if (std::optional<int64_t> length = lengthAfter('S', value.text()))
    return stringType(Compound::Kind::Bytes, *length, {});
  if (std::optional<int64_t> length = lengthAfter('U', value.text()))
    return stringType(Compound::Kind::Unicode, *length, {});
  std::string code = llvm::StringRef(value.text()).ltrim("<|=").str();
  if (code == value.text())
    return code == "?" ? std::optional(ParameterType{dtype::boolean})
                       : std::nullopt;
  return asItemType(Type::ofText(Kind::String, code));
}

static bool isDict(const Type &value) { return value.as<DictInfo>(); }

static const Type *entryOf(const Type &dict, std::string_view key) {
  for (const Type &pair : llvm::reverse(dict.items()))
    if (pair.items()[0].is(Kind::String) && pair.items()[0].text() == key)
      return &pair.items()[1];
  return nullptr;
}

static int64_t sizeIn(const Type &value, SourceRange where) {
  int64_t size = value.constantInteger().value_or(-1);
  if (size < 0 || size > Compound::maxBytes)
    refuse(where,
           "an extent, an offset or a size must be an integer from 0 "
           "to ",
           Compound::maxBytes);
  return size;
}

/// Past the end of any record if it is too large.
static int64_t endOf(const Field &field) {
  int64_t bytes = itemBytes(field.type.element, field.type.compound);
  for (int64_t extent : field.shape)
    bytes = std::min(bytes * extent, Compound::maxBytes + 1);
  return field.offset + bytes;
}

/// `format` is a type, or a pair of one and a shape.
static Field fieldOf(const Type &name, const Type &format, bool align,
                     SourceRange where) {
  if (!name.is(Kind::String))
    refuse(where, "a field's name must be a string, not ", name);
  if (!format.is(Kind::Tuple) || format.items().size() != 2)
    return {name.text(), numpyType(format, align, where)};
  Field field = fieldOf(name, format.items()[0], align, where);
  const Type &shape = format.items()[1];
  std::vector<Type> extents =
      shape.is(Kind::Tuple) ? shape.items() : std::vector{shape};
  for (const Type &extent : llvm::reverse(extents))
    field.shape.insert(field.shape.begin(), sizeIn(extent, where));
  if (field.shape.size() >= limits::arrayRank)
    refuse(where, "the field '", name.text(), "' has too many dimensions");
  return field;
}

static ParameterType checkedRecord(Compound record, SourceRange where) {
  llvm::StringSet<> names;
  for (const Field &field : record.fields) {
    if (!names.insert(field.name).second)
      refuse(where, "each field of a record needs a name of its own");
    if (endOf(field) > record.bytes)
      refuse(where, "the field '", field.name, "' ends after the record's ",
             record.bytes, " bytes");
  }
  return checkedType(std::move(record), where);
}

static void checkIsItem(const ParameterType &type) {
  if (type.rank || (type.compound && !type.compound->isInMemory()))
    refuse({}, "memory holds numbers, records and strings, not ", type);
}

void sema::checkParameterType(const ParameterType &type) {
  if (type.rank > limits::arrayRank)
    refuse({}, "an array may have at most ", limits::arrayRank, " axes");
  if (type.rank)
    return checkIsItem({.element = type.element, .compound = type.compound});
  if (!type.compound)
    return;
  const Compound &compound = *type.compound;
  auto isSize = [](int64_t n) { return n >= 0 && n <= Compound::maxBytes; };
  for (const Field &field : compound.fields) {
    if (!compound.isFlattened())
      checkIsItem(field.type);
    if (!isSize(field.offset) || !llvm::all_of(field.shape, isSize) ||
        field.shape.size() >= limits::arrayRank)
      refuse({}, "the field '", field.name,
             "' has an impossible offset or shape");
  }
  if (compound.kind == Compound::Kind::Record)
    checkedRecord(compound, {});
  else
    checkedType(compound, {});
}

/// What `align=True` places a field by. NumPy gives a packed record none.
static int64_t numpyAlignment(const ParameterType &type) {
  const CompoundRef &inner = type.compound;
  return inner && !inner->isString() && !inner->isAlignedStruct
             ? 1
             : itemAlignment(type.element, inner);
}

namespace {

/// Places each field after the last, unless it has an offset.
struct RecordBuilder {
  explicit RecordBuilder(bool align)
      : record{.kind = Compound::Kind::Record, .isAlignedStruct = align} {}

  void add(Field field, std::optional<int64_t> offset = std::nullopt) {
    int64_t own = record.isAlignedStruct ? numpyAlignment(field.type) : 1;
    alignment = std::max(alignment, own);
    field.offset = offset.value_or(llvm::alignTo(record.bytes, own));
    record.bytes = std::max(record.bytes, endOf(field));
    if (field.name.empty())
      field.name = concat("f", record.fields.size());
    record.fields.push_back(std::move(field));
  }

  ParameterType finish(SourceRange where, std::optional<int64_t> bytes = {}) {
    record.bytes = bytes.value_or(llvm::alignTo(record.bytes, alignment));
    return checkedRecord(std::move(record), where);
  }

  Compound record;
  int64_t alignment = 1;
};

} // namespace

static ParameterType fromList(const Type &list, bool align, SourceRange where) {
  RecordBuilder builder(align);
  for (const Type &entry : list.items()) {
    const std::vector<Type> &parts = entry.items();
    if (!entry.is(Kind::Tuple) || parts.size() < 2 || parts.size() > 3)
      refuse(where, "a field is (name, type) or (name, type, shape), not ",
             entry);
    // So a .npy file spells a gap.
    if (std::optional<int64_t> gap = lengthAfter('V', parts[1].text());
        gap && parts[0].text().empty()) {
      builder.record.bytes += *gap;
      continue;
    }
    Type format = parts.size() == 2
                      ? parts[1]
                      : Type::ofItems(Kind::Tuple, {parts[1], parts[2]});
    builder.add(fieldOf(parts[0], format, align, where));
  }
  return builder.finish(where);
}

static ParameterType fromDict(const Type &dict, bool align, SourceRange where) {
  const Type *names = entryOf(dict, "names");
  const Type *formats = entryOf(dict, "formats");
  const Type *offsets = entryOf(dict, "offsets");
  const Type *bytes = entryOf(dict, "itemsize");
  if (!names || !formats || names->items().size() != formats->items().size() ||
      (offsets && offsets->items().size() != names->items().size()))
    refuse(where, "a dtype's dict needs 'names', as many 'formats', and as "
                  "many 'offsets' if it has any");
  if (const Type *aligned = entryOf(dict, "aligned"))
    align |= aligned->constantTruth().value_or(false);
  RecordBuilder builder(align);
  for (auto [index, name] : llvm::enumerate(names->items()))
    builder.add(fieldOf(name, formats->items()[index], align, where),
                offsets ? std::optional(sizeIn(offsets->items()[index], where))
                        : std::nullopt);
  return builder.finish(where, bytes ? std::optional(sizeIn(*bytes, where))
                                     : std::nullopt);
}

ParameterType sema::numpyType(const Type &description, bool align,
                              SourceRange where) {
  if (description.is(Kind::List))
    return isDict(description) ? fromDict(description, align, where)
                               : fromList(description, align, where);
  std::optional<ParameterType> type = asItemType(description);
  if (!type)
    refuse(where, "kernels have no dtype ",
           description.is(Kind::String) ? concat("'", description.text(), "'")
                                        : concat("like ", description));
  return *type;
}

ParameterType sema::numbaRecord(const Type &fields, int64_t bytes,
                                bool isAligned, SourceRange where) {
  RecordBuilder builder(isAligned);
  for (const Type &entry : fields.items()) {
    bool isPair = entry.items().size() == 2 && isDict(entry.items()[1]);
    const Type *type = isPair ? entryOf(entry.items()[1], "type") : nullptr;
    const Type *offset = isPair ? entryOf(entry.items()[1], "offset") : nullptr;
    if (!type || !offset)
      refuse(where, "a field is (name, {'type': T, 'offset': N})");
    builder.add(fieldOf(entry.items()[0], *type, isAligned, where),
                sizeIn(*offset, where));
  }
  return builder.finish(where, bytes);
}
