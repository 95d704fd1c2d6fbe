#include "Values/Lanes.h"

#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/LoopNests.h"
#include "Values/Shapes.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

Values Lane::fold(const Values &initial, Step step) const {
  Builder &b = lanes.b;
  return foldOver(
      b, lanes.shape, initial, [&](const Values &inner, const Values &carried) {
        Values at = outer;
        for (auto [axis, index] : llvm::zip(lanes.axes, inner))
          at = inserted(b, at, axis, index);
        return step(carried, loadElement(b, lanes.array, at), inner);
      });
}

Value Lane::fold(
    const Value &initial,
    llvm::function_ref<Value(const Value &, const Value &)> step) const {
  return fold(Values{initial},
              [&](const Values &carried, const Value &element, const Values &) {
                return Values{step(carried[0], element)};
              })[0];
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
