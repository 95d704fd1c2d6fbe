#include "Values/ArrayExpressions.h"

#include "Promotion.h"
#include "Values/Casts.h"
#include "Values/Indexing.h"
#include "Values/LoopNests.h"
#include "Values/NamedOps.h"
#include "Values/NewArrays.h"
#include "Values/Operators.h"
#include "Values/Products.h"
#include "Values/Shapes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace kjit;
using namespace kjit::sema;

Broadcast::Broadcast(Builder &b, const Value &value)
    : value(value), shape(shapeOf(b, value)) {}

Value Broadcast::elementAt(Builder &b, const Values &fullShape,
                           const Values &indices) const {
  if (value.type.isScalar())
    return value;
  return loadElement(b, value,
                     broadcastPositions(b, shape, fullShape, indices));
}

Value sema::generateArray(Builder &b, const Values &shape,
                          ElementFunction elementAt) {
  auto [body, element] = b.emitBody(indexTypes(shape.size()), elementAt);
  return b.emit(code::Materialize{body}, shape,
                heapArrayType(element.element(), shape.size()));
}

Value sema::generateElements(Builder &b, const Values &shape,
                             ElementFunction elementAt) {
  return shape.empty() ? elementAt({}).withWeak(false)
                       : generateArray(b, shape, elementAt);
}

Value sema::mapElements(Builder &b, const Values &operands,
                        ElementFunction function) {
  std::vector<Broadcast> sources;
  std::vector<Values> shapes;
  for (const Value &operand : operands)
    shapes.push_back(sources.emplace_back(b, operand).shape);
  Values shape = broadcastShape(b, shapes);
  return generateElements(b, shape, [&](const Values &indices) {
    Values elements;
    for (const Broadcast &source : sources)
      elements.push_back(source.elementAt(b, shape, indices));
    return function(elements);
  });
}

/// `elementAt` takes the indices.
static void emitAssign(Builder &b, const Value &destination, Values shape,
                       ElementFunction elementAt,
                       const Broadcast *mask = nullptr) {
  requireWritable(b, destination);
  auto [body, element] =
      b.emitBody(indexTypes(shape.size()), [&](const Values &indices) {
        Value value = b.cast(elementAt(indices), destination.element());
        if (!mask)
          return value;
        Value pair = b.tuple({value, mask->elementAt(b, shape, indices)});
        return b.convert(pair, pair.type.withoutConstants());
      });
  shape.push_back(destination);
  b.emit(code::Assign{body}, shape);
}

static void assignBroadcast(Builder &b, const Value &destination,
                            const Value &source, const Value *mask) {
  if (!isArrayLike(source.type))
    b.fail("bad-assignment"_diag, "cannot assign ", source.type, " to ",
           destination.type, "; use a number, an array or a tuple of numbers");
  Values shape = shapeOf(b, destination);
  Broadcast values(b, isNumeric(source)
                          ? source
                          : arrayOf(b, source, destination.element()));
  checkBroadcastsTo(b, values.shape, shape);
  std::optional<Broadcast> chosen;
  if (mask)
    checkBroadcastsTo(b, chosen.emplace(b, *mask).shape, shape);
  emitAssign(
      b, destination, shape,
      [&](const Values &at) { return values.elementAt(b, shape, at); },
      chosen ? &*chosen : nullptr);
}

void sema::assignElements(Builder &b, const Value &destination,
                          const Value &source) {
  if (!source.type.is(Type::Kind::Tuple) || source.type.items().empty() ||
      !destination.rank() ||
      !llvm::all_of(source.type.items(), std::mem_fn(&Type::isScalar)))
    return assignBroadcast(b, destination, source, nullptr);

  // A tuple of numbers needs no array of its own.
  Values shape = shapeOf(b, destination);
  Values items = source.items();
  for (Value &item : items)
    item = b.cast(item, destination.element());
  Value length = Value::integer(items.size());
  b.check(either(b, equals(b, length, 1), equals(b, length, shape.back())),
          "ValueError",
          Message() << "could not broadcast a tuple of " << length
                    << " into an axis of " << shape.back());
  emitAssign(b, destination, shape, [&](const Values &indices) {
    return itemOn(b, items, indices.back());
  });
}

void sema::assignWhere(Builder &b, const Value &destination,
                       const Value &source, const Value &mask) {
  assignBroadcast(b, destination, source, &mask);
}

Value sema::computeIn(Builder &b, ScalarType type, ast::Operator op,
                      const Value &lhs, const Value &rhs) {
  llvm::SaveAndRestore unchecked(b.checksDivision, false);
  Value left = b.cast(lhs, type);
  return b.cast(scalarBinary(b, op, left, b.cast(rhs, type)), type);
}

Value sema::isMissing(Builder &b, const Value &number) {
  if (number.element().isIntegerOrBool())
    return Value::boolean(false);
  return scalarCompare(b, Comparison::Ne, number, number);
}

Value sema::squaredMagnitude(Builder &b, const Value &number) {
  Value real = b.real(number);
  Value square = times(b, real, real);
  if (!number.element().isComplex())
    return square;
  Value imag = b.imag(number);
  return plus(b, square, times(b, imag, imag));
}

Values sema::castScalars(Builder &b, Values operands, ScalarType type) {
  for (Value &operand : operands) {
    if (!operand.type.isScalar())
      continue;
    Value narrowed = b.cast(operand, type);
    if (operand.type.weak() && operand.element().isInteger() &&
        type.isInteger() && commonType(operand.element(), type) != type)
      b.check(scalarCompare(b, Comparison::Eq, operand, narrowed),
              "OverflowError",
              Message() << "Python integer " << operand << " out of bounds for "
                        << type.name());
    operand = narrowed;
  }
  return operands;
}

namespace {

/// One of NumPy's arithmetic ufuncs, at the types of two operands.
struct Ufunc {
  Ufunc(Builder &b, ast::Operator op, const Value &lhs, const Value &rhs)
      : op(op), type(numpyOperatorType(op, lhs.type, rhs.type)),
        isSquare(op == ast::Operator::Pow && rhs.type.constantInteger() == 2) {
    // NumPy takes `a ** 2` for `np.square(a)`.
    if (isSquare && rhs.type.weak())
      type = numpyOperatorType(op, lhs.type, lhs.type);
    if (op == ast::Operator::Sub && type.isBool())
      b.fail("bad-operands"_diag, "bool arrays cannot be subtracted; use '^'");
    if (op == ast::Operator::Pow && type.isInteger() &&
        rhs.element().isSigned())
      b.check(
          b.compare(Comparison::Ge, lowest(b, rhs), Value::integer(0)),
          "ValueError",
          Message() << "integers to negative integer powers are not allowed");
    remarkOnPromotion(b, lhs.element(), type);
    remarkOnPromotion(b, rhs.element(), type);
    operands = {lhs, rhs};
    if (!type.isTime())
      operands = castScalars(b, operands, type);
  }

  static Value lowest(Builder &b, const Value &value) {
    if (value.type.isScalar())
      return b.cast(value, dtype::int64);
    auto termAt = [&](const Values &at) {
      return b.cast(loadElement(b, value, at), dtype::int64);
    };
    return reduceOver(b, shapeOf(b, value), Value::integer(0), termAt,
                      BinaryKind::Min);
  }

  /// Integers are computed in 64 bits, and wrap to the same result.
  Value apply(Builder &b, const Value &lhs, const Value &rhs) const {
    // The operators of times choose each operand's type themselves.
    if (type.isTime())
      return scalarBinary(b, op, lhs, rhs);
    Value left = b.cast(lhs, type);
    return b.cast(isSquare ? scalarBinary(b, ast::Operator::Mult, left, left)
                           : scalarBinary(b, op, left, b.cast(rhs, type)),
                  type);
  }

  ast::Operator op;
  ScalarType type;
  bool isSquare;
  Values operands;
};

} // namespace

Value sema::arrayBinary(Builder &b, ast::Operator op, const Value &lhs,
                        const Value &rhs) {
  if (op == ast::Operator::MatMult)
    return matrixProduct(b, lhs, rhs);
  Ufunc ufunc(b, op, lhs, rhs);
  return mapElements(b, ufunc.operands, [&](const Values &x) {
    return ufunc.apply(b, x[0], x[1]);
  });
}

void sema::arrayInPlace(Builder &b, ast::Operator op, const Value &array,
                        const Value &rhs) {
  if (!isNumeric(rhs) || (rhs.type.isArray() && rhs.rank() > array.rank()))
    b.fail("bad-operands"_diag, "operator '", spelling(op), "=' does not take ",
           array.type, " and ", rhs.type);
  bool isProduct = op == ast::Operator::MatMult;
  Ufunc ufunc(b, isProduct ? ast::Operator::Mult : op, array, rhs);
  if (!castsWithinKind(ufunc.type, array.element()))
    b.fail("in-place-cast"_diag, "'", spelling(op), "=' gives ", ufunc.type,
           ", which NumPy will not store in ", array.element(),
           "; write a[:] = a ", spelling(op), " b to convert");
  Values shape = shapeOf(b, array);
  if (isProduct) {
    Value product = matrixProduct(b, array, rhs);
    checkSameShape(b, shape, shapeOf(b, product),
                   "'@=' would change the array's shape");
    return assignElements(b, array, product);
  }
  Broadcast source(b, ufunc.operands[1]);
  checkBroadcastsTo(b, source.shape, shape);
  emitAssign(b, array, shape, [&](const Values &indices) {
    Value old = loadElement(b, array, indices);
    return ufunc.apply(b, old, source.elementAt(b, shape, indices));
  });
}

Value sema::arrayCompare(Builder &b, Comparison comparison, const Value &lhs,
                         const Value &rhs) {
  // Integers compare exactly, whatever their types.
  bool areWhole =
      lhs.element().isIntegerOrBool() && rhs.element().isIntegerOrBool();
  ScalarType type = numpyCommonType(lhs.type, rhs.type);
  return mapElements(b, {lhs, rhs}, [&](const Values &given) {
    Values x = areWhole || type.isTime() ? given : castScalars(b, given, type);
    return scalarCompare(b, comparison, x[0], x[1]);
  });
}

Value sema::containsElement(Builder &b, const Value &array,
                            const Value &value) {
  Value matches = asArray(b, arrayCompare(b, Comparison::Eq, array, value));
  auto termAt = [&](const Values &at) { return loadElement(b, matches, at); };
  return reduceOver(b, shapeOf(b, matches), Value::boolean(false), termAt,
                    BinaryKind::Or)
      .withWeak(true);
}
