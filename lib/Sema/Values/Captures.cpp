#include "Values/Captures.h"

#include "Values/Records.h"
#include "Values/Reinterpret.h"

using namespace kjit;
using namespace kjit::sema;

static Values constantsOf(const std::vector<int64_t> &numbers) {
  Values values;
  for (int64_t number : numbers)
    values.push_back(Value::integer(number));
  return values;
}

static Type storageType(const ConstantArray &array, ScalarType element,
                        size_t rank) {
  return Type::ofArray(element, {.rank = unsigned(rank),
                                 .space = AddressSpace::Global,
                                 .readOnly = array.readOnly,
                                 .wasSwapped = array.wasSwapped});
}

static Value onDevice(Builder &b,
                      const std::shared_ptr<const ConstantArray> &array) {
  Value first =
      b.emit(code::Captured{array}, {}, storageType(*array, dtype::uint8, 0));
  Values shape = constantsOf(array->shape);
  if (array->layout == Layout::Strided || array->record)
    return reinterpret(b, first, array->element, Value::integer(0), shape,
                       constantsOf(array->strides));
  return reinterpretContiguous(b, first, array->element, Value::integer(0),
                               shape, array->layout);
}

static Value inCode(Builder &b,
                    const std::shared_ptr<const ConstantArray> &array) {
  if (!array->record)
    return b.emit(code::Table{array}, {},
                  storageType(*array, array->element, array->shape.size()));
  auto bytes = std::make_shared<ConstantArray>(ConstantArray{
      dtype::uint8, {int64_t(array->bytes.size())}, array->bytes});
  return firstBytesOf(
      recordsIn(b, inCode(b, bytes), array->record, constantsOf(array->shape)));
}

Value sema::capturedValue(Builder &b,
                          const std::shared_ptr<const ConstantArray> &array) {
  Value view = array->owner ? onDevice(b, array) : inCode(b, array);
  if (!array->record)
    return view;
  return asRecords(array->isRecord ? Type::Kind::Record
                                   : Type::Kind::RecordArray,
                   array->record, view);
}
