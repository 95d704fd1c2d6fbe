#include "Values/Pointers.h"

#include "Values/Indexing.h"
#include "Values/Records.h"
#include "Values/Reinterpret.h"

using namespace kjit;
using namespace kjit::sema;

Value sema::pointerTo(Builder &b, const Value &memory) {
  Value array = holdsRecords(memory.type) ? firstBytesOf(memory) : memory;
  Value first =
      reinterpretContiguous(b, array, array.element(), Value::integer(0), {});

  ParameterType item{.element = array.element(),
                     .compound = memory.type.compound()};
  Compound pointer{.kind = Compound::Kind::Pointer, .fields = {{.type = item}}};
  return b.tuple({first}, Type::Kind::Pointer, LayoutInfo{pointer});
}

static Value arrayFrom(Builder &b, const Value &first, const Value &offset,
                       const ParameterType &item, const Values &shape,
                       Layout order) {
  if (!item.compound)
    return reinterpretContiguous(b, first, item.element, offset, shape, order);
  Value start = reinterpretContiguous(b, first, dtype::uint8, offset, {});
  if (order == Layout::C)
    return recordsIn(b, start, item.compound, shape);
  Value reversed =
      recordsIn(b, start, item.compound, {shape.rbegin(), shape.rend()});
  return asRecords(Type::Kind::RecordArray, item.compound,
                   transposed(b, firstBytesOf(reversed)));
}

Value sema::arrayAt(Builder &b, const Value &pointer, const ParameterType &item,
                    const Values &shape, Layout order) {
  // An array in another space would be taken to be as small as the arguments.
  Value first = pointeeOf(pointer);
  Type anywhere = first.type.inAnySpace();
  return arrayFrom(b, b.convert(first, anywhere), Value::integer(0), item,
                   shape, order);
}

Value sema::arrayAtIndex(Builder &b, const Value &pointer, const Value &index) {
  const std::vector<Compound::Field> &target = pointer.type.compound()->fields;
  if (target.empty())
    b.fail("not-subscriptable"_diag, "a voidptr cannot be indexed; give it a "
                                     "type with carray(pointer, shape, dtype)");
  const ParameterType &item = target[0].type;
  Value offset =
      b.binary(BinaryKind::Mul, asCount(b, index, "a pointer's index"),
               Value::integer(itemBytes(item.element, item.compound)));
  return arrayFrom(b, pointeeOf(pointer), offset, item, {}, Layout::C);
}
