// The attributes and methods of records, and the making of pointers and of
// arrays from them.

#include "Values/Records.h"
#include "Builtins/Builtins.h"
#include "Constants/RecordLayouts.h"
#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/Pointers.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

static void addAttributes(BuiltinTable &table) {
  for (const char *name : {"shape", "size", "ndim", "strides"})
    table.property(concat("records.", name), "self", [=](Call &call) {
      return callBuiltin(call.b, *findBuiltin(concat("array.", name)),
                         {{firstBytesOf(call[0])}});
    });
  table.property("records.T", "self", [](Call &call) {
    return asRecords(call[0].type.kind(), call[0].type.compound(),
                     transposed(call.b, firstBytesOf(call[0])));
  });
  table.property("records.dtype", "self", [](Call &call) {
    return Value{specOf(ParameterType::of(call[0].type.compound()))};
  });
  table.property("records.itemsize", "self", [](Call &call) {
    return Value::integer(call[0].type.compound()->bytes);
  });
  table.property("records.nbytes", "self", [](Call &call) {
    return call.b.binary(BinaryKind::Mul, sizeOf(call.b, firstBytesOf(call[0])),
                         Value::integer(call[0].type.compound()->bytes));
  });
}

static Value copyOf(Builder &b, const Value &records) {
  Value words = wordsOf(b, records);
  Value storage = generateArray(b, shapeOf(b, words), [&](const Values &at) {
    return loadElement(b, words, at);
  });
  Value copy = recordsIn(b, storage, records.type.compound(),
                         shapeOf(b, firstBytesOf(records)));
  return asRecords(records.type.kind(), records.type.compound(),
                   firstBytesOf(copy));
}

static Value arrayAtPointer(Call &call, Layout order) {
  if (!call[0].type.is(Kind::Pointer))
    call.refuse(0, "a pointer");
  const std::vector<Compound::Field> &target = call[0].type.compound()->fields;
  if (target.empty() && !call.has(2))
    call.refuse(2, "a type, since the pointer is a voidptr");
  ParameterType item = call.has(2) ? call.item(2) : target[0].type;
  if (!target.empty() && item != target[0].type)
    call.refuse(2, concat("the type that the pointer has, ", target[0].type));
  Values shape = call.shape(1);
  for (const Value &extent : shape)
    call.b.check(
        call.b.compare(Comparison::Lt, call.b.cast(extent, dtype::uint64),
                       call.b.cast(Value::integer(maxExtent), dtype::uint64)),
        "ValueError", Message() << "an extent cannot be " << extent);
  return arrayAt(call.b, call[0], item, shape, order);
}

static void addPointers(BuiltinTable &table) {
  for (const char *path : {"array.ctypes", "records.ctypes"})
    table.property(path, "self",
                   [](Call &call) { return pointerTo(call.b, call[0]); });
  table.function("cffi.FFI.from_buffer", "python_buffer", [](Call &call) {
    if (!holdsRecords(call[0].type) &&
        call.array(0).type.array().layout == Layout::Strided)
      call.refuse(0, "a contiguous array");
    return pointerTo(call.b, call[0]);
  });
  table.function("numba.carray", "ptr, shape, dtype=", [](Call &call) {
    return arrayAtPointer(call, Layout::C);
  });
  table.function("numba.farray", "ptr, shape, dtype=", [](Call &call) {
    return arrayAtPointer(call, Layout::Fortran);
  });
}

/// Lets `np.empty(shape, dtype)` or `np.zeros`, and its `_like` form, make
/// records, in an array of words.
static void extendCreation(BuiltinTable &table, const std::string &path,
                           bool isLike) {
  Builtin &builtin = table.entries.at(isLike ? path + "_like" : path);
  builtin.emit = [=, plain = builtin.emit,
                  count = builtin.parameters.size()](Call &call) {
    CompoundRef record;
    if (call.has(1))
      record = asItemType(call[1].type).value_or(ParameterType()).compound;
    else if (isLike && holdsRecords(call[0].type))
      record = call[0].type.compound();
    if (!record)
      return plain(call);
    for (size_t option = 2; option < count; ++option)
      if (call.has(option))
        call.refuse(option, "left out for an array of records");

    Builder &b = call.b;
    Values shape = !isLike ? call.shape(0)
                   : holdsRecords(call[0].type)
                       ? shapeOf(b, firstBytesOf(call[0]))
                       : shapeOf(b, call.array(0));
    Values extents = shape;
    ScalarType word = wordOf(*record);
    extents.push_back(Value::integer(record->bytes / word.bytes));
    Value words = callBuiltin(b, *findBuiltin(path),
                              {{b.tuple(extents), {Type::ofDType(word)}}});
    return recordsIn(b, words, record, shape);
  };
}

void sema::addRecordBuiltins(BuiltinTable &table) {
  addAttributes(table);
  addPointers(table);
  for (const char *path : {"numpy.empty", "numpy.zeros"})
    for (bool isLike : {false, true})
      extendCreation(table, path, isLike);
  table.function("records.copy", "self",
                 [](Call &call) { return copyOf(call.b, call[0]); });
  table.function("records.fill", "self, value", [](Call &call) {
    assignRecords(call.b, call[0], call[1]);
    return Value();
  });
}
