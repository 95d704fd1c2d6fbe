// NumPy's functions that join arrays, or repeat the elements of one.

#include "Builtins/NumPy.h"
#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/NewArrays.h"
#include "Values/Reshape.h"
#include "Values/Shapes.h"
#include "Values/Views.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

static Values partsOf(Call &call) {
  const Type &type = call[0].type;
  if (!type.is(Type::Kind::Tuple) || type.items().empty() || !isArrayLike(type))
    call.refuse(0, "a tuple or a list of arrays");
  Values parts = call[0].items();
  for (Value &part : parts)
    part = asArray(call.b, part);
  return parts;
}

static ScalarType commonElement(const Values &parts) {
  ScalarType element = parts.front().element();
  for (const Value &part : parts)
    element = commonType(element, part.element());
  return element;
}

static Value concatenate(Builder &b, const Values &parts, const Value &given,
                         ScalarType element) {
  Value axis = axisOf(b, given, parts.front().rank());
  Values shape = shapeOf(b, parts.front());
  Values counts;
  Value total = Value::integer(0);
  for (const Value &part : parts) {
    if (!castsWithinKind(part.element(), element))
      b.fail("in-place-cast"_diag, "NumPy will not store ", part.element(),
             " in ", element, " here; convert with .astype()");
    Values own = shapeOf(b, part);
    Values blank = replaced(b, shape, axis, Value::integer(0));
    checkSameShape(b, blank, replaced(b, own, axis, Value::integer(0)),
                   "the arrays to join differ in shape");
    counts.push_back(itemOn(b, own, axis));
    total = plus(b, total, counts.back());
  }
  Value whole = allocateArray(b, replaced(b, shape, axis, total), element);
  Value first = Value::integer(0);
  for (auto [part, count] : llvm::zip(parts, counts)) {
    assignElements(b, sliceAlong(b, whole, axis, first, count), part);
    first = plus(b, first, count);
  }
  return whole;
}

/// Along the argument `axis`, or flattened if `flattens`.
static Value joinAlong(Call &call, Values parts, bool flattens,
                       ScalarType element) {
  if (flattens)
    for (Value &part : parts)
      part = flatValues(call.b, part);
  return concatenate(call.b, parts, countArgument(call, "axis", 0), element);
}

static Value stack(Call &call) {
  Builder &b = call.b;
  Values parts = partsOf(call);
  Value axis =
      axisOf(b, countArgument(call, "axis", 0), parts.front().rank() + 1);
  Values shape = shapeOf(b, parts.front());
  for (Value &part : parts) {
    checkSameShape(b, shape, shapeOf(b, part),
                   "the arrays to stack differ in shape");
    part = withNewAxis(b, part, axis);
  }
  return concatenate(b, parts, axis, dtypeArgument(call, commonElement(parts)));
}

/// A part of fewer than `rank` axes first gets new ones at `padded`.
static void addPaddedJoin(BuiltinTable &table, std::string_view name,
                          unsigned rank, unsigned padded, unsigned axis) {
  addFunction(table, name, "tup, dtype=", [=](Call &call) {
    Values parts = partsOf(call);
    for (Value &part : parts)
      while (part.rank() < rank)
        part = withNewAxis(call.b, part,
                           Value::integer(std::min(padded, part.rank())));
    return concatenate(call.b, parts,
                       Value::integer(std::min(axis, parts[0].rank() - 1)),
                       dtypeArgument(call, commonElement(parts)));
  });
}

/// An array of `shape`, whose element at an index along `axis` is that of
/// `array` at `sourceOf` the index.
static Value remapped(Builder &b, const Value &array, const Value &axis,
                      const Value &extent,
                      llvm::function_ref<Value(const Value &)> sourceOf) {
  return generateArray(
      b, replaced(b, shapeOf(b, array), axis, extent), [&](const Values &at) {
        return loadElement(
            b, array, replaced(b, at, axis, sourceOf(itemOn(b, at, axis))));
      });
}

/// `extent * count`, which must be an extent too.
static Value repeatedExtent(Builder &b, const Value &extent,
                            const Value &count) {
  checkExtents(b, {count});
  Value most = b.binary(BinaryKind::FloorDiv, Value::integer(maxExtent),
                        b.binary(BinaryKind::Max, count, Value::integer(1)));
  b.check(b.compare(Comparison::Le, extent, most), "ValueError",
          Message() << "too many repeats: " << count);
  return times(b, extent, count);
}

static Value repeat(Call &call) {
  Builder &b = call.b;
  auto [array, axis] = alongAxis(call);
  Value count = asCount(b, call.integer(1), "");
  Value extent = repeatedExtent(b, itemOn(b, shapeOf(b, array), axis), count);
  return remapped(b, array, axis, extent, [&](const Value &index) {
    return b.binary(BinaryKind::FloorDiv, index, count);
  });
}

static Value tile(Call &call) {
  Builder &b = call.b;
  Value array = arrayArgument(call, 0);
  Values counts = call.shape(1);
  while (array.rank() < counts.size())
    array = withNewAxis(b, array, Value::integer(0));
  counts.insert(counts.begin(), array.rank() - counts.size(),
                Value::integer(1));
  Values own = shapeOf(b, array);
  Values shape;
  for (auto [extent, count] : llvm::zip(own, counts))
    shape.push_back(repeatedExtent(b, extent, count));
  return generateArray(b, shape, [&](Values at) {
    for (auto [index, extent] : llvm::zip(at, own))
      index = b.binary(BinaryKind::Mod, index, extent);
    return loadElement(b, array, at);
  });
}

static Value roll(Call &call) {
  Builder &b = call.b;
  call.replace(0, arrayArgument(call, 0));
  auto [array, axis] = alongAxis(call);
  Value extent = itemOn(b, shapeOf(b, array), axis);
  Value shift =
      b.binary(BinaryKind::Mod, asCount(b, call.integer(1), ""), extent);
  Value rolled = remapped(b, array, axis, extent, [&](const Value &index) {
    return wrappedIndex(b, minus(b, index, shift), extent);
  });
  if (rolled.rank() == call[0].rank())
    return rolled;
  return reshaped(b, rolled, shapeOf(b, call[0]), /*mayCopy=*/false);
}

void sema::addJoiningBuiltins(BuiltinTable &table) {
  for (const char *name : {"concatenate", "concat"})
    addFunction(table, name, "arrays, axis=, out=, dtype=", [](Call &call) {
      Values parts = partsOf(call);
      return joinAlong(call, parts, call.isGiven(1) && !call.has(1),
                       dtypeArgument(call, commonElement(parts)));
    });
  addFunction(table, "append", "arr, values, axis=", [](Call &call) {
    Values parts{arrayArgument(call, 0), arrayArgument(call, 1)};
    return joinAlong(call, parts, !call.has(2), commonElement(parts));
  });
  addFunction(table, "stack", "arrays, axis=, out=, dtype=", stack);
  addPaddedJoin(table, "hstack", /*rank=*/1, /*padded=*/0, /*axis=*/1);
  addPaddedJoin(table, "vstack", /*rank=*/2, /*padded=*/0, /*axis=*/0);
  addPaddedJoin(table, "column_stack", /*rank=*/2, /*padded=*/1, /*axis=*/1);
  addFunctionAndMethod(table, "repeat", "a, repeats, axis=", repeat);
  addFunction(table, "tile", "A, reps", tile);
  addFunction(table, "roll", "a, shift, axis=", roll);
}
