// The attributes and methods of arrays, and the NumPy functions that mirror
// them.

#include "Builtins/Builtins.h"
#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/Operators.h"

#include <cmath>

using namespace kjit;
using namespace kjit::sema;

static void addAttributes(BuiltinTable &table) {
  auto add = [&](const char *name, Value (*read)(Builder &, const Value &)) {
    table.property(concat("array.", name), "self",
                   [=](Call &call) { return read(call.b, call[0]); });
  };
  add("size", sizeOf);
  add("T", transposed);
  add("shape",
      [](Builder &b, const Value &a) { return b.tuple(shapeOf(b, a)); });
  add("ndim",
      [](Builder &, const Value &a) { return Value::integer(a.rank()); });
  add("dtype", [](Builder &, const Value &a) {
    return Value{Type::ofDType(a.element())};
  });
  add("itemsize", [](Builder &, const Value &a) {
    return Value::integer(a.element().bytes);
  });
  add("nbytes", [](Builder &b, const Value &a) {
    return b.binary(BinaryKind::Mul, sizeOf(b, a),
                    Value::integer(a.element().bytes));
  });
  add("strides", [](Builder &b, const Value &a) {
    Values strides;
    for (unsigned axis = 0; axis < a.rank(); ++axis)
      strides.push_back(
          b.emit(code::Stride{axis}, a, Type::ofScalar(dtype::int64, true)));
    return b.tuple(strides);
  });
}

/// Defines both `array.<name>()` and `numpy.<name>(array)`.
static void
addReduction(BuiltinTable &table, std::string_view name,
             const std::function<Value(Builder &, const Value &)> &reduce) {
  for (const char *prefix : {"array.", "numpy."})
    table.function(concat(prefix, name), "a",
                   [=](Call &call) { return reduce(call.b, call.array(0)); });
}

static Value accumulate(Builder &b, const Value &array, ast::Operator op,
                        int64_t identity, ScalarType type) {
  return reduceElements(b, array, b.cast(Value::integer(identity), type),
                        [&](const Values &x) {
                          return scalarBinary(b, op, x[0], b.cast(x[1], type));
                        });
}

static Value extremeOf(Builder &b, const Value &array, Comparison beats) {
  ScalarType type = array.element();
  if (type.isComplex())
    b.fail("bad-operands"_diag, "complex numbers have no order; use abs()");
  bool wantsLess = beats == Comparison::Lt;
  b.check(b.compare(Comparison::Ne, sizeOf(b, array), Value::integer(0)),
          "ValueError",
          Message() << "an empty array has no "
                    << (wantsLess ? "minimum" : "maximum"));
  Scalar worst =
      type.isFloat()
          ? Scalar::ofFloat(type, wantsLess ? HUGE_VAL : -HUGE_VAL)
          : Scalar::ofInteger(
                type, int64_t(wantsLess ? highestOf(type) : lowestOf(type)));
  return reduceElements(b, array, Value::constant(worst), [&](const Values &x) {
    return pickExtreme(b, beats, x[0], x[1], /*nanWins=*/true);
  });
}

static void addReductions(BuiltinTable &table) {
  using enum ast::Operator;
  addReduction(table, "sum", [](Builder &b, const Value &a) {
    return accumulate(b, a, Add, 0, widened(a.element()));
  });
  addReduction(table, "prod", [](Builder &b, const Value &a) {
    return accumulate(b, a, Mult, 1, widened(a.element()));
  });
  addReduction(table, "any", [](Builder &b, const Value &a) {
    return accumulate(b, a, BitOr, 0, dtype::boolean);
  });
  addReduction(table, "all", [](Builder &b, const Value &a) {
    return accumulate(b, a, BitAnd, 1, dtype::boolean);
  });
  addReduction(table, "min", [](Builder &b, const Value &a) {
    return extremeOf(b, a, Comparison::Lt);
  });
  addReduction(table, "max", [](Builder &b, const Value &a) {
    return extremeOf(b, a, Comparison::Gt);
  });
}

void sema::addArrayBuiltins(BuiltinTable &table) {
  addAttributes(table);
  addReductions(table);
  table.function("array.fill", "self, value", [](Call &call) {
    assignElements(call.b, call[0], call.scalar(1));
    return Value();
  });
  table.function("array.copy", "self", [](Call &call) {
    return generateArray(
        call.b, shapeOf(call.b, call[0]),
        [&](const Values &at) { return loadElement(call.b, call[0], at); });
  });
}
