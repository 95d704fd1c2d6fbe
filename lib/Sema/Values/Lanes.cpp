#include "Values/Lanes.h"

#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/Shapes.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

Value Lane::at(const Values &indices) const {
  Values whole = outer;
  for (auto [axis, index] : llvm::zip(lanes.axes, indices))
    whole = inserted(lanes.b, whole, axis, index);
  return loadElement(lanes.b, lanes.array, whole);
}

Value Lane::reduce(const Value &initial, Term term, Combiner combine,
                   const std::optional<Value> &identity) const {
  auto termAt = [&](const Values &indices) { return term(at(indices)); };
  return reduceOver(lanes.b, lanes.shape, initial, termAt, combine, identity);
}

Value Lane::sumOfSquares(ScalarType type, Term term) const {
  Builder &b = lanes.b;
  if (!type.isComplex())
    return dotOver(b, lanes.shape, type, [&](const Values &indices) {
      return Values(2, term(at(indices)));
    });
  auto squareAt = [&](const Values &indices) {
    return squaredMagnitude(b, term(at(indices)));
  };
  return reduceOver(b, lanes.shape, b.cast(Value::integer(0), type.part()),
                    squareAt, BinaryKind::Add);
}

Lanes::Lanes(Builder &b, Value source, const Value &given, bool keepsAxes)
    : b(b), array(std::move(source)),
      axes(given.type.is(Type::Kind::None)
               ? everyAxis(array.rank())
               : ascending(b, axesOf(b, given, array.rank()))),
      keepsAxes(keepsAxes) {
  Values whole = shapeOf(b, array);
  for (const Value &axis : axes)
    shape.push_back(itemOn(b, whole, axis));
}

Value Lanes::count() const { return productOf(b, shape); }

Value Lanes::reduce(llvm::function_ref<Value(const Lane &)> reduceLane) const {
  Values result = shapeOf(b, array);
  for (const Value &axis : llvm::reverse(axes))
    result = keepsAxes ? replaced(b, result, axis, Value::integer(1))
                       : without(b, result, axis);
  return generateElements(b, result, [&](Values outer) {
    if (keepsAxes)
      for (const Value &axis : llvm::reverse(axes))
        outer = without(b, outer, axis);
    return reduceLane(Lane(*this, std::move(outer)));
  });
}
