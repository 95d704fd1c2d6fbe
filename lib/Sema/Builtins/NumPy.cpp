// NumPy's functions that make arrays, and its ufuncs beyond `math`.

#include "Builtins/Builtins.h"
#include "Names/Libraries.h"
#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/Operators.h"

using namespace kjit;
using namespace kjit::sema;

/// Uninitialised without `fill`.
static Value createArray(Builder &b, const Values &shape, ScalarType element,
                         const std::optional<Value> &fill) {
  for (const Value &extent : shape)
    b.check(b.compare(Comparison::Ge, extent, Value::integer(0)), "ValueError",
            Message() << "negative dimensions are not allowed, but got "
                      << extent);
  Value array =
      b.emit(code::Alloc{}, shape, heapArrayType(element, shape.size()));
  if (fill)
    assignElements(b, array, *fill);
  return array;
}

static void addCreation(BuiltinTable &table, const std::string &name,
                        const std::optional<Value> &fill) {
  table.function("numpy." + name, "shape, dtype=", [=](Call &call) {
    return createArray(call.b, call.shape(0),
                       call.has(1) ? call.dtype(1) : dtype::float64, fill);
  });
  table.function("numpy." + name + "_like", "a, dtype=", [=](Call &call) {
    return createArray(call.b, shapeOf(call.b, call.array(0)),
                       call.has(1) ? call.dtype(1) : call[0].element(), fill);
  });
}

void sema::addNumPyBuiltins(BuiltinTable &table) {
  addCreation(table, "empty", std::nullopt);
  addCreation(table, "zeros", Value::integer(0));
  addCreation(table, "ones", Value::integer(1));
  table.function("numpy.full", "shape, fill_value, dtype=", [](Call &call) {
    return createArray(call.b, call.shape(0),
                       call.has(2) ? call.dtype(2) : call.scalar(1).element(),
                       call.scalar(1));
  });

  table.function("numpy.finfo", "dtype", [](Call &call) {
    if (!call.dtype(0).isInexact())
      call.refuse(0, "a float type");
    return Value{limitsOf(call.dtype(0).part())};
  });
  table.function("numpy.iinfo", "dtype", [](Call &call) {
    if (!call.dtype(0).isInteger())
      call.refuse(0, "an integer type");
    return Value{limitsOf(call.dtype(0))};
  });
}
