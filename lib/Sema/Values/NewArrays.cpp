#include "Values/NewArrays.h"

#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/Shapes.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

Value sema::allocateArray(Builder &b, Values shape, ScalarType element,
                          Layout layout) {
  if (layout == Layout::Fortran) {
    std::ranges::reverse(shape);
    return transposed(b, allocateArray(b, std::move(shape), element));
  }
  checkRank(b, shape.size());
  return b.emit(code::Alloc{}, shape, heapArrayType(element, shape.size()));
}

Value sema::copyArray(Builder &b, const Value &array, ScalarType element,
                      Layout layout) {
  if (layout == Layout::Fortran)
    return transposed(b, copyArray(b, transposed(b, array), element));
  return generateArray(b, shapeOf(b, array), [&](const Values &at) {
    return b.cast(loadElement(b, array, at), element);
  });
}

bool sema::isArrayLike(const Type &type) {
  return type.isScalar() || type.isArray() ||
         (type.is(Type::Kind::Tuple) &&
          llvm::all_of(type.items(), isArrayLike));
}

/// Nothing for an empty nest. No number is weak here.
static std::optional<ScalarType> elementOfNest(const Type &type) {
  if (!type.is(Type::Kind::Tuple))
    return type.element();
  std::optional<ScalarType> common;
  for (const Type &item : type.items())
    if (std::optional<ScalarType> element = elementOfNest(item))
      common = commonType(common.value_or(*element), *element);
  return common;
}

static Values shapeOfNest(Builder &b, const Value &nest) {
  if (!nest.type.is(Type::Kind::Tuple))
    return shapeOf(b, nest);
  Values shape;
  for (auto [index, item] : llvm::enumerate(nest.items())) {
    Values own = shapeOfNest(b, item);
    if (index == 0)
      shape = own;
    else
      checkSameShape(b, shape, own, "the rows of an array differ in shape");
  }
  shape.insert(shape.begin(),
               Value::integer(int64_t(nest.type.items().size())));
  return shape;
}

static void storeNest(Builder &b, const Value &array, Values indices,
                      const Value &nest) {
  if (!nest.type.is(Type::Kind::Tuple))
    return setItem(b, array, b.tuple(indices),
                   castScalars(b, {nest}, array.element()).front());
  indices.emplace_back();
  for (auto [index, item] : llvm::enumerate(nest.items())) {
    indices.back() = Value::integer(int64_t(index));
    storeNest(b, array, indices, item);
  }
}

Value sema::arrayOf(Builder &b, const Value &nest,
                    std::optional<ScalarType> element) {
  if (!isArrayLike(nest.type))
    b.fail("bad-operands"_diag, "cannot make an array of ", nest.type,
           "; use numbers, arrays, or lists or tuples of those");
  ScalarType type =
      element ? *element : elementOfNest(nest.type).value_or(dtype::float64);
  if (nest.type.isArray())
    return copyArray(b, nest, type);

  // A short vector is a chain of selects, which can fuse into its reader.
  constexpr size_t longestChain = 8;
  Values shape = shapeOfNest(b, nest);
  Values items = nest.type.isScalar() ? Values{nest} : nest.items();
  if (!items.empty() && items.size() <= longestChain &&
      llvm::all_of(items, [](const Value &x) { return x.type.isScalar(); })) {
    items = castScalars(b, items, type);
    return generateArray(b, shape, [&](const Values &at) {
      return at.empty() ? items.front() : itemOn(b, items, at.front());
    });
  }
  Value array = allocateArray(b, shape, type);
  storeNest(b, array, {}, nest);
  return array;
}
