// Python's own builtins, and the attributes of numbers.

#include "Builtins/Builtins.h"
#include "Names/Constants.h"
#include "Names/Libraries.h"
#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/Iteration.h"
#include "Values/Operators.h"
#include "Values/Optionals.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

/// The type of a range's items, as numba-cuda has it unless that would cut a
/// bound to 32 bits.
static ScalarType rangeType(const Values &bounds) {
  auto all = [&](auto test) {
    return llvm::all_of(bounds,
                        [&](const Value &v) { return test(v.element()); });
  };
  if (all([](ScalarType type) { return type.isUnsigned(); }))
    return dtype::uint64;
  return all([](ScalarType type) {
    return type.isIntegerOrBool() && type.bytes <= (type.isUnsigned() ? 2 : 4);
  })
             ? dtype::int32
             : dtype::int64;
}

/// numba-cuda truncates a float, such as `math.ceil` gives.
static const Value &rangeBound(Call &call, size_t index) {
  return call[index].type.isScalar() && call[index].element().isFloat()
             ? call[index]
             : call.integer(index);
}

static Value makeRange(Call &call) {
  Builder &b = call.b;
  Values bounds{rangeBound(call, 0)};
  if (call.has(1) || call.has(2))
    bounds.push_back(rangeBound(call, 1));
  if (call.has(2))
    bounds.push_back(rangeBound(call, 2));
  ScalarType type = rangeType(bounds);
  if (bounds.size() == 1)
    bounds.insert(bounds.begin(), Value::integer(0));
  if (bounds.size() == 2)
    bounds.push_back(Value::integer(1));
  for (Value &bound : bounds)
    bound = (type == dtype::int64 && bound.element() == dtype::uint64
                 ? asCount(b, bound, "")
                 : b.cast(bound, type))
                .withWeak(true);
  b.check(scalarCompare(b, Comparison::Ne, bounds[2], Value::integer(0)),
          "ValueError", Message() << "range() arg 3 must not be zero");
  return b.tuple(bounds, Kind::Range);
}

static void addSequences(BuiltinTable &table) {
  table.function("builtins.range", "start, stop=, step=", makeRange);
  for (auto [index, name] :
       llvm::enumerate(std::array{"start", "stop", "step"}))
    table.property(concat("range.", name), "self", [index = index](Call &call) {
      return call[0].items()[index];
    });
  table.function("builtins.len", "sequence", [](Call &call) {
    const Type &type = call[0].type;
    if (!type.is(Kind::Tuple) && !type.is(Kind::Range) && !type.array.rank)
      call.refuse(0, "an array, a tuple or a range");
    return lengthOf(call.b, call[0]).withWeak(true);
  });
  table.function("builtins.zip", "*iterables", [](Call &call) {
    for (const Value &iterable : call[0].items())
      requireIterable(call.b, iterable);
    return call.b.tuple(call[0].items(), Kind::Zip);
  });
  table.function("builtins.enumerate", "iterable, start=", [](Call &call) {
    requireIterable(call.b, call[0]);
    Value start = call.has(1) ? call.integer(1) : Value::integer(0);
    return call.b.tuple(
        {call[0], call.b.cast(start, dtype::int64).withWeak(true)},
        Kind::Enumerate);
  });
  table.function("builtins.reversed", "sequence", [](Call &call) {
    requireIterable(call.b, call[0]);
    if (isIterator(call[0].type) || call[0].type.is(Kind::Unrolled))
      call.refuse(0, "an array, a tuple or a range");
    return call.b.tuple({call[0]}, Kind::Reversed);
  });
  table.function("builtins.slice", "*bounds", [](Call &call) {
    Values bounds = call[0].items();
    if (bounds.empty() || bounds.size() > 3)
      call.refuse(0, "one to three bounds");
    if (bounds.size() == 1)
      bounds.insert(bounds.begin(), Value());
    bounds.resize(3);
    return call.b.tuple(bounds, Kind::Slice);
  });
}

static Value extreme(Call &call, Comparison beats) {
  Builder &b = call.b;
  Values values = call[0].items();
  // Given just two floats, numba-cuda takes the one that is not NaN. In every
  // other case it keeps the earlier value unless a later one beats it.
  bool skipsNaN =
      values.size() == 2 && llvm::all_of(values, [](const Value &value) {
        return value.element().isFloat();
      });
  if (values.size() == 1)
    values = values[0].type.is(Kind::Tuple) ? values[0].items() : Values();
  if (values.empty() || !llvm::all_of(values, [](const Value &value) {
        return value.type.isScalar() && !value.element().isComplex();
      }))
    call.refuse(0, "real numbers (an array has .min() and .max())");
  Value best = values.front();
  for (const Value &other : llvm::ArrayRef(values).drop_front()) {
    ScalarType type = b.function.options.numpyPromotion
                          ? joinTypes(best.type, other.type, true)->type.element
                          : commonType(best.element(), other.element());
    best = b.cast(best, type);
    Value rival = b.cast(other, type);
    best = skipsNaN ? b.binary(beats == Comparison::Lt ? BinaryKind::Min
                                                       : BinaryKind::Max,
                               best, rival)
                    : pickExtreme(b, beats, best, rival, /*nanWins=*/false);
  }
  return best;
}

static void addArithmetic(BuiltinTable &table) {
  table.function("builtins.min", "*values",
                 [](Call &call) { return extreme(call, Comparison::Lt); });
  table.function("builtins.max", "*values",
                 [](Call &call) { return extreme(call, Comparison::Gt); });
  table.function("builtins.abs", "x", [](Call &call) {
    Builder &b = call.b;
    if (call.numeric(0).type.isArray())
      return mapElements(b, {call[0]},
                         [&](const Values &x) { return scalarAbs(b, x[0]); });
    return scalarAbs(
        b, call[0].element().isBool() ? b.cast(call[0], dtype::int8) : call[0]);
  });
  table.function("builtins.pow", "base, exp", [](Call &call) {
    return applyBinary(call.b, ast::Operator::Pow, call[0], call[1]);
  });
  table.function("builtins.divmod", "x, y", [](Call &call) {
    return call.b.tuple(
        {applyBinary(call.b, ast::Operator::FloorDiv, call[0], call[1]),
         applyBinary(call.b, ast::Operator::Mod, call[0], call[1])});
  });
  table.function("builtins.round", "number", [](Call &call) {
    Value x = call.real(0);
    if (x.element().isFloat())
      x = call.b.math("rint", x);
    return call.b.cast(x, dtype::int64).withWeak(true);
  });
}

static Value makeComplex(Call &call) {
  Builder &b = call.b;
  Value first = call.has(0) ? call.scalar(0) : Value::integer(0);
  bool isSingle = first.element() == dtype::float32 &&
                  (!call.has(1) || call[1].element() == dtype::float32);
  ScalarType part = isSingle ? dtype::float32 : dtype::float64;
  if (!call.has(1))
    return b.cast(first, complexOf(part)).withWeak(true);
  Value real = b.cast(call.real(0), part);
  return b.complex(real, b.cast(call.real(1), part)).withWeak(true);
}

static void addConversions(BuiltinTable &table) {
  table.function("builtins.bool", "x", [](Call &call) {
    return truthOfOptional(call.b, call[0]).withWeak(true);
  });
  table.acceptOptionals("builtins.bool");
  table.function("builtins.int", "x", [](Call &call) {
    ScalarType type = call.real(0).element();
    return call.b.cast(call[0], type.isInteger() ? type : dtype::int64)
        .withWeak(true);
  });
  table.function("builtins.float", "x", [](Call &call) {
    if (call[0].type.is(Kind::String))
      if (auto special =
              callConstant(libraryAt("builtins.float"), {call[0].type}))
        return Value{*special};
    ScalarType type = call.real(0).element();
    return call.b.cast(call[0], type.isFloat() ? type : dtype::float64)
        .withWeak(true);
  });
  table.function("builtins.complex", "real=, imag=", makeComplex);

  table.property("number.real", "self",
                 [](Call &call) { return call.b.real(call[0]); });
  table.property("number.imag", "self",
                 [](Call &call) { return call.b.imag(call[0]); });
  table.function("number.conjugate", "self", [](Call &call) {
    Builder &b = call.b;
    if (!call[0].element().isComplex())
      return call[0];
    Value real = b.real(call[0]);
    return b.complex(real, b.negateFloat(b.imag(call[0])));
  });
}

void sema::addPythonBuiltins(BuiltinTable &table) {
  addSequences(table);
  addArithmetic(table);
  addConversions(table);
}
