#include "Values/Records.h"

#include "Values/ArrayExpressions.h"
#include "Values/FixedStrings.h"
#include "Values/Indexing.h"
#include "Values/Reinterpret.h"
#include "kjit/Sema/Limits.h"
#include "kjit/Support/Spelling.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

Value sema::asRecords(Kind kind, const CompoundRef &record,
                      const Value &firstBytes) {
  return {recordsType(kind, record, firstBytes.type), firstBytes.registers};
}

static Values stridesInCOrder(Builder &b, const Values &shape, int64_t bytes) {
  Values strides(shape.size());
  Value stride = Value::integer(bytes);
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride = b.binary(BinaryKind::Mul, stride, shape[axis]);
  }
  return strides;
}

Value sema::recordsIn(Builder &b, const Value &storage,
                      const CompoundRef &record, const Values &shape) {
  return asRecords(Kind::RecordArray, record,
                   reinterpret(b, storage, dtype::uint8, Value::integer(0),
                               shape,
                               stridesInCOrder(b, shape, record->bytes)));
}

/// A nested array's axes come after those of the records.
static Value viewOfField(Builder &b, const Value &records,
                         const Compound::Field &field) {
  Value bytes = firstBytesOf(records);
  auto [element, rank, layout, inner] = field.type;
  unsigned wanted = itemAlignment(element, inner);
  if ((field.offset | records.type.compound()->alignment()) % wanted != 0)
    bytes = asUnaligned(b, bytes);

  Values nested;
  for (int64_t extent : field.shape)
    nested.push_back(Value::integer(extent));
  Value offset = Value::integer(field.offset);
  if (!inner && bytes.rank() == 0)
    return reinterpretContiguous(b, bytes, element, offset, nested);

  Values shape = shapeOf(b, bytes);
  Values strides = stridesOf(b, bytes);
  llvm::append_range(shape, nested);
  llvm::append_range(strides,
                     stridesInCOrder(b, nested, itemBytes(element, inner)));
  if (shape.size() > limits::arrayRank)
    b.fail("too-many-dimensions"_diag, "an array may have at most ",
           limits::arrayRank, " dimensions");
  Value view = reinterpret(b, bytes, element, offset, shape, strides);
  if (!inner)
    return view;
  bool isOne = records.type.is(Kind::Record) && nested.empty();
  return asRecords(isOne ? Kind::Record : Kind::RecordArray, inner, view);
}

ScalarType sema::wordOf(const Compound &record) {
  return {ScalarType::Kind::Unsigned, uint8_t(record.alignment())};
}

Value sema::wordsOf(Builder &b, const Value &records) {
  const Compound &record = *records.type.compound();
  ScalarType word = wordOf(record);
  return viewOfField(b, records,
                     {.type = {word}, .shape = {record.bytes / word.bytes}});
}

/// Numbers and strings are read. Records and arrays stay views.
static Value read(Builder &b, const Value &place, bool isOne) {
  if (isOne && place.type.isArray() && place.rank() == 0)
    return loadElement(b, place, {});
  if (place.type.is(Kind::Record) && place.type.compound()->isString())
    return loadString(b, place);
  return place;
}

static void write(Builder &b, const Value &place, const Value &value) {
  if (!place.type.isArray())
    assignRecords(b, place, value);
  else if (place.rank() == 0)
    setItem(b, place, b.tuple({}), value);
  else
    assignElements(b, place, value);
}

std::optional<Value> sema::getField(Builder &b, const Value &records,
                                    std::string_view name) {
  const Compound &record = *records.type.compound();
  std::optional<size_t> index = record.findField(name);
  if (!index)
    return std::nullopt;
  return read(b, viewOfField(b, records, record.fields[*index]),
              records.type.is(Kind::Record));
}

void sema::refuseField(Builder &b, const Value &object, std::string_view name) {
  std::vector<std::string> names;
  for (const Compound::Field &field : object.type.compound()->fields)
    names.push_back(field.name);
  b.fail("unknown-attribute"_diag, object.type, " has no field '", name, "'",
         suggestion(name, names));
}

static size_t fieldAt(Builder &b, const Value &records, const Type &index) {
  const Compound &record = *records.type.compound();
  if (index.is(Kind::String)) {
    std::optional<size_t> found = record.findField(index.text());
    if (!found)
      refuseField(b, records, index.text());
    return *found;
  }
  auto count = int64_t(record.fields.size());
  std::optional<int64_t> position = index.constantInteger();
  if (!position || *position < -count || *position >= count)
    b.fail("bad-index"_diag,
           "a record's index must be a field's name, or a constant position "
           "among its ",
           counted(count, "field"));
  return *position < 0 ? *position + count : *position;
}

static Value placeAt(Builder &b, const Value &records, const Value &index) {
  if (index.type.is(Kind::String) || records.type.is(Kind::Record))
    return viewOfField(
        b, records,
        records.type.compound()->fields[fieldAt(b, records, index.type)]);

  Value bytes = firstBytesOf(records);
  Values items = index.type.is(Kind::Tuple) ? index.items() : Values{index};
  for (const Value &item : items)
    if (!item.type.isScalar() &&
        !llvm::is_contained({Kind::Slice, Kind::None, Kind::Ellipsis},
                            item.type.kind()))
      b.fail("bad-index"_diag, records.type, " cannot be indexed by ",
             item.type, "; index in a loop");
  bool isOne =
      items.size() == bytes.rank() &&
      llvm::all_of(items, [](const Value &x) { return x.type.isInteger(); });
  // It makes a view of rank 0, where the integers alone would load.
  if (isOne)
    items.push_back({Type::of(Kind::Ellipsis)});
  return asRecords(isOne ? Kind::Record : Kind::RecordArray,
                   records.type.compound(), getItem(b, bytes, b.tuple(items)));
}

Value sema::getRecordItem(Builder &b, const Value &records,
                          const Value &index) {
  return read(b, placeAt(b, records, index), records.type.is(Kind::Record));
}

void sema::setRecordItem(Builder &b, const Value &records, const Value &index,
                         const Value &value) {
  write(b, placeAt(b, records, index), value);
}

/// An array assignment could need a temporary. Two records of one type are
/// either the same or apart, so they need none.
static void copyRecord(Builder &b, const Value &to, const Value &from) {
  constexpr int64_t mostInRegisters = 32;
  const Compound &record = *to.type.compound();
  int64_t count = record.bytes / wordOf(record).bytes;
  Value target = wordsOf(b, to);
  Value source = wordsOf(b, from);
  if (count > mostInRegisters) {
    b.callPrelude("records.copy_words", {target, source});
    return;
  }
  Values words;
  for (int64_t index = 0; index < count; ++index)
    words.push_back(loadElement(b, source, {Value::integer(index)}));
  for (auto [index, word] : llvm::enumerate(words))
    b.emit(code::Store{}, {word, target, Value::integer(int64_t(index))});
}

/// As in NumPy, fields match by position, and a number goes to all of them.
static Values valuesForFields(Builder &b, const Value &records,
                              const Value &source) {
  const std::vector<Compound::Field> &fields = records.type.compound()->fields;
  if (source.type.isScalar())
    return {fields.size(), source};
  if (source.type.is(Kind::Tuple) &&
      source.type.items().size() == fields.size())
    return source.items();
  auto haveOneShape = [](const Compound::Field &x, const Compound::Field &y) {
    return x.shape == y.shape;
  };
  if (!holdsRecords(source.type) ||
      !llvm::equal(fields, source.type.compound()->fields, haveOneShape))
    b.fail("bad-assignment"_diag, "cannot assign ", source.type, " to ",
           records.type, "; give a value for each of its ",
           counted(fields.size(), "field"));
  Values values;
  for (const Compound::Field &field : source.type.compound()->fields)
    values.push_back(
        read(b, viewOfField(b, source, field), source.type.is(Kind::Record)));
  return values;
}

void sema::assignRecords(Builder &b, const Value &records,
                         const Value &source) {
  Value bytes = firstBytesOf(records);
  requireWritable(b, bytes);
  const CompoundRef &record = records.type.compound();
  if (holdsRecords(source.type) && source.type.compound() == record) {
    if (bytes.rank() == 0 && firstBytesOf(source).rank() == 0)
      return copyRecord(b, records, source);
    Value target = wordsOf(b, records);
    return assignElements(b, target, wordsOf(b, source));
  }
  if (record->isString())
    return storeString(b, records, source);
  for (auto [field, value] :
       llvm::zip(record->fields, valuesForFields(b, records, source)))
    write(b, viewOfField(b, records, field), value);
}
