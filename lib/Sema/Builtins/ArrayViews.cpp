// NumPy's functions that give another view of an array.

#include "Builtins/NumPy.h"
#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/NewArrays.h"
#include "Values/Reshape.h"
#include "Values/Shapes.h"
#include "Values/Views.h"
#include "kjit/Sema/Limits.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

/// `f(2, 3)` means the same as `f((2, 3))`.
static void unwrapStar(Call &call, size_t index) {
  if (Values items = call[index].items(); items.size() == 1)
    call.replace(index, items.front());
}

static Value transpose(Call &call) {
  Value array = arrayArgument(call, 0);
  if (!call.has(1))
    return transposed(call.b, array);
  Values axes = axesOf(call.b, call[1], array.rank());
  if (axes.size() != array.rank())
    call.refuse(1, concat("each of the array's ", array.rank(), " axes"));
  return permuted(call.b, array, axes);
}

static void addAxisMoves(BuiltinTable &table) {
  for (const char *name : {"transpose", "permute_dims"})
    addFunction(table, name, "a, axes=", transpose);
  table.function("array.transpose", "a, *axes", [](Call &call) {
    if (call[1].type.items().empty())
      return transposed(call.b, call[0]);
    unwrapStar(call, 1);
    return transpose(call);
  });
  addFunctionAndMethod(table, "swapaxes", "a, axis1, axis2", [](Call &call) {
    Builder &b = call.b;
    Value array = arrayArgument(call, 0);
    Value first = axisOf(b, call[1], array.rank());
    Value second = axisOf(b, call[2], array.rank());
    Values axes = replaced(b, everyAxis(array.rank()), first, second);
    return permuted(b, array, replaced(b, axes, second, first));
  });
  addFunction(table, "moveaxis", "a, source, destination", [](Call &call) {
    Value array = arrayArgument(call, 0);
    Value from = axisOf(call.b, call[1], array.rank());
    return withAxisMoved(call.b, array, from,
                         axisOf(call.b, call[2], array.rank()));
  });

  addFunction(table, "flip", "m, axis=", [](Call &call) {
    Value array = arrayArgument(call, 0);
    for (const Value &axis : call.has(1) ? axesOf(call.b, call[1], array.rank())
                                         : everyAxis(array.rank()))
      array = flipped(call.b, array, axis);
    return array;
  });
  for (int axis : {0, 1})
    addFunction(table, axis ? "fliplr" : "flipud", "m", [=](Call &call) {
      return callNumPy(call.b, "flip", {call[0], Value::integer(axis)});
    });

  addFunctionAndMethod(
      table, "diagonal", "a, offset=, axis1=, axis2=", [](Call &call) {
        Builder &b = call.b;
        Value array = arrayArgument(call, 0);
        requireRank(call, 0, array, 2, limits::arrayRank);
        Values axes = axesOf(b,
                             b.tuple({countArgument(call, "axis1", 0),
                                      countArgument(call, "axis2", 1)}),
                             array.rank());
        return diagonalOf(b, array, countArgument(call, "offset", 0), axes)
            .asReadOnly();
      });
}

static Value reshape(Call &call) {
  Builder &b = call.b;
  Value array = arrayArgument(call, 0);
  Values shape = call.shape(1);
  bool isFortran = orderArgument(call, 'C') == Layout::Fortran;
  if (isFortran) {
    array = transposed(b, array);
    std::ranges::reverse(shape);
  }
  if (flagArgument(call, "copy", false))
    array = copyArray(b, array);
  array = reshaped(b, array, shape, flagArgument(call, "copy", true));
  return isFortran ? transposed(b, array) : array;
}

/// The first argument, with its axes such that C order is the order asked for.
static Value inOrder(Call &call) {
  Value array = arrayArgument(call, 0);
  return orderArgument(call, 'C') == Layout::C ? array
                                               : transposed(call.b, array);
}

static Value squeeze(Call &call) {
  Builder &b = call.b;
  Value array = arrayArgument(call, 0);
  if (!call.has(1) && array.rank())
    b.fail("bad-axis"_diag, "the number of dimensions must be known at compile "
                            "time, so name the axes to drop: squeeze(axis=0)");
  if (!call.has(1))
    return array;
  Values axes = ascending(b, axesOf(b, call[1], array.rank()));
  for (const Value &axis : llvm::reverse(axes)) {
    Value extent = itemOn(b, shapeOf(b, array), axis);
    b.check(equals(b, extent, 1), "ValueError",
            Message() << "cannot squeeze out an axis of " << extent);
    Value zero = Value::integer(0);
    Values index{zero, Value{Type::of(Kind::Ellipsis)}};
    if (std::optional<int64_t> known = axis.type.constantInteger())
      index.insert(index.begin(), *known, b.tuple(Values(3), Kind::Slice));
    else
      array = withAxisMoved(b, array, axis, zero);
    array = getItem(b, array, b.tuple(index));
  }
  return array;
}

static void addShapeChanges(BuiltinTable &table) {
  addFunction(table, "reshape", "a, shape, order=, copy=", reshape);
  table.function("array.reshape", "a, *shape, order=, copy=", [](Call &call) {
    if (call[1].type.items().empty())
      call.refuse(1, "a shape");
    unwrapStar(call, 1);
    return reshape(call);
  });
  addFunctionAndMethod(table, "ravel", "a, order=", [](Call &call) {
    return raveled(call.b, inOrder(call));
  });
  table.function("array.flatten", "a, order=", [](Call &call) {
    return raveled(call.b, copyArray(call.b, inOrder(call)));
  });
  addFunctionAndMethod(table, "squeeze", "a, axis=", squeeze);
  addFunction(table, "expand_dims", "a, axis", [](Call &call) {
    Builder &b = call.b;
    Value array = arrayArgument(call, 0);
    size_t added =
        call[1].type.is(Kind::Tuple) ? call[1].type.items().size() : 1;
    for (const Value &axis :
         ascending(b, axesOf(b, call[1], array.rank() + added)))
      array = withNewAxis(b, array, axis);
    return array;
  });
  for (unsigned rank : {1, 2})
    addFunction(table, concat("atleast_", rank, "d"), "a", [=](Call &call) {
      Value array = arrayArgument(call, 0);
      while (array.rank() < rank)
        array = withNewAxis(call.b, array, Value::integer(0));
      return array;
    });
  addFunction(table, "broadcast_to", "array, shape", [](Call &call) {
    Value array = arrayArgument(call, 0);
    return broadcastTo(call.b, array, call.shape(1));
  });
}

static Value complexPart(Builder &b, const Value &value, bool isImaginary) {
  if (value.type.isScalar())
    return isImaginary ? b.imag(value) : b.real(value);
  if (value.element().isComplex())
    return partOf(b, value, isImaginary);
  if (!isImaginary)
    return value;
  Value zeros = generateArray(b, shapeOf(b, value), [&](const Values &) {
    return b.cast(Value::integer(0), value.element());
  });
  return zeros.asReadOnly();
}

static void addTypeChanges(BuiltinTable &table) {
  table.function("array.view", "a, dtype=", [](Call &call) {
    return call.has(1) ? viewAs(call.b, call[0], call.dtype(1)) : call[0];
  });
  for (bool isImaginary : {false, true}) {
    auto emit = [=](Call &call) {
      return complexPart(call.b, numericArgument(call, 0), isImaginary);
    };
    const char *name = isImaginary ? "imag" : "real";
    addFunction(table, name, "val", emit);
    table.property(concat("array.", name), "self", emit);
  }
}

static void addIterators(BuiltinTable &table) {
  table.property("array.flat", "self", [](Call &call) {
    return call.b.tuple({call[0]}, Kind::Flat);
  });
  addFunction(table, "ndindex", "*shape", [](Call &call) {
    unwrapStar(call, 0);
    Values shape = call.shape(0);
    checkExtents(call.b, shape);
    return call.b.tuple(shape, Kind::Indices);
  });
  addFunction(table, "ndenumerate", "arr", [](Call &call) {
    Builder &b = call.b;
    Value array = arrayArgument(call, 0);
    return b.tuple({b.tuple(shapeOf(b, array), Kind::Indices),
                    b.tuple({array}, Kind::Flat)},
                   Kind::Zip);
  });
}

void sema::addViewBuiltins(BuiltinTable &table) {
  addAxisMoves(table);
  addShapeChanges(table);
  addTypeChanges(table);
  addIterators(table);
}
