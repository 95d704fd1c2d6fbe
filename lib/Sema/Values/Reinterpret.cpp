#include "Values/Reinterpret.h"

#include "Values/Indexing.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

static Value emitView(Builder &b, const Value &array, ScalarType element,
                      const Value &offset, const Values &shape,
                      const Values &strides, Layout layout) {
  ArrayTraits traits = array.type.array();
  traits.rank = shape.size();
  traits.layout =
      shape.empty() || (shape.size() == 1 && layout == Layout::Fortran)
          ? Layout::C
          : layout;
  Values operands{array, offset};
  llvm::append_range(operands, shape);
  llvm::append_range(operands, strides);
  return b.emit(code::Reinterpret{traits.unaligned}, operands,
                Type::ofArray(element, traits));
}

Value sema::reinterpret(Builder &b, const Value &array, ScalarType element,
                        const Value &offset, const Values &shape,
                        const Values &strides) {
  return emitView(b, array, element, offset, shape, strides, Layout::Strided);
}

Value sema::reinterpretContiguous(Builder &b, const Value &array,
                                  ScalarType element, const Value &offset,
                                  const Values &shape, Layout layout) {
  return emitView(b, array, element, offset, shape, {}, layout);
}

Value sema::asUnaligned(Builder &b, const Value &array) {
  Value marked{array.type.with(&ArrayTraits::unaligned, true), array.registers};
  Layout layout = array.type.array().layout;
  Values shape = shapeOf(b, array);
  return emitView(b, marked, array.element(), Value::integer(0), shape,
                  layout == Layout::Strided ? stridesOf(b, array) : Values(),
                  layout);
}

void sema::requireAligned(Builder &b, const Value &array) {
  if (array.type.array().unaligned)
    b.fail("misaligned-field"_diag, "this needs an aligned address, which a "
                                    "field of a packed record may lack; give "
                                    "its dtype align=True");
}

Values sema::stridesOf(Builder &b, const Value &array) {
  Values strides;
  for (unsigned axis = 0; axis < array.rank(); ++axis)
    strides.push_back(b.emit(code::Stride{axis}, array,
                             Type::ofScalar(dtype::int64, /*weak=*/true)));
  return strides;
}
