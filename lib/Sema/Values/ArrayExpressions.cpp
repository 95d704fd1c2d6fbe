#include "Values/ArrayExpressions.h"

#include "Promotion.h"
#include "Values/Casts.h"
#include "Values/Indexing.h"
#include "Values/Operators.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

static std::vector<Type> indexTypes(size_t rank) {
  return {rank, Type::ofScalar(dtype::int64, true)};
}

static Value isOne(Builder &b, const Value &extent) {
  return b.compare(Comparison::Eq, extent, Value::integer(1));
}

/// Whether an axis of `extent` can be read as one of `full`.
static Value stretchesTo(Builder &b, const Value &extent, const Value &full) {
  Value same = b.compare(Comparison::Eq, extent, full);
  return b.binary(BinaryKind::Or, same, isOne(b, extent));
}

namespace {

/// A scalar or an array, read as an array of a larger shape.
struct Broadcast {
  Broadcast(Builder &b, const Value &value) : value(value) {
    if (value.type.isArray())
      shape = shapeOf(b, value);
  }

  /// The last axes line up.
  Value elementAt(Builder &b, const Values &fullShape,
                  const Values &indices) const {
    if (value.type.isScalar())
      return value;
    Values positions(shape.size(), Value::integer(0));
    for (auto [position, extent, full, index] :
         llvm::zip(llvm::reverse(positions), llvm::reverse(shape),
                   llvm::reverse(fullShape), llvm::reverse(indices)))
      position =
          b.select(b.compare(Comparison::Eq, extent, full), index, position);
    return loadElement(b, value, positions);
  }

  void checkFits(Builder &b, const Values &fullShape) const {
    for (size_t back = 1; back <= shape.size(); ++back) {
      const Value &extent = shape[shape.size() - back];
      Value full = back <= fullShape.size() ? fullShape[fullShape.size() - back]
                                            : Value::integer(1);
      b.check(stretchesTo(b, extent, full), "ValueError",
              Message() << "could not broadcast an axis of " << extent
                        << " into one of " << full);
    }
  }

  Value value;
  Values shape;
};

} // namespace

static Values broadcastShape(Builder &b,
                             const std::vector<Broadcast> &operands) {
  Values full;
  for (const Broadcast &operand : operands) {
    Values other = operand.shape;
    if (other.size() > full.size())
      std::swap(other, full);
    for (auto [extent, next] :
         llvm::zip(llvm::reverse(full), llvm::reverse(other))) {
      Value merged = b.select(isOne(b, extent), next, extent);
      b.check(stretchesTo(b, next, merged), "ValueError",
              Message() << "operands could not be broadcast together: axes of "
                        << extent << " and " << next);
      extent = merged;
    }
  }
  return full;
}

Value sema::generateArray(Builder &b, const Values &shape,
                          ElementFunction elementAt) {
  auto [body, element] = b.emitBody(indexTypes(shape.size()), elementAt);
  return b.emit(code::Materialize{body}, shape,
                heapArrayType(element.element, shape.size()));
}

Value sema::mapElements(Builder &b, const Values &operands,
                        ElementFunction function) {
  std::vector<Broadcast> sources;
  sources.reserve(operands.size());
  for (const Value &operand : operands)
    sources.emplace_back(b, operand);
  Values shape = broadcastShape(b, sources);
  auto elementAt = [&](const Values &indices) {
    Values elements;
    for (const Broadcast &source : sources)
      elements.push_back(source.elementAt(b, shape, indices));
    return function(elements);
  };
  return shape.empty() ? elementAt({}).withWeak(false)
                       : generateArray(b, shape, elementAt);
}

Value sema::reduceElements(Builder &b, const Value &array, const Value &initial,
                           ElementFunction step) {
  Values operands = shapeOf(b, array);
  std::vector<Type> arguments = indexTypes(array.rank());
  arguments.push_back(Type::ofScalar(initial.element()));
  auto [body, type] = b.emitBody(arguments, [&](const Values &values) {
    return step({values.back(),
                 loadElement(b, array, {values.begin(), values.end() - 1})});
  });
  operands.push_back(initial);
  return b.emit(code::Reduce{body}, operands, type);
}

/// `elementAt` takes the indices.
static void emitAssign(Builder &b, const Value &destination, Values shape,
                       ElementFunction elementAt) {
  requireWritable(b, destination);
  auto [body, element] =
      b.emitBody(indexTypes(shape.size()), [&](const Values &indices) {
        return b.cast(elementAt(indices), destination.element());
      });
  shape.push_back(destination);
  b.emit(code::Assign{body}, shape);
}

void sema::assignElements(Builder &b, const Value &destination,
                          const Value &source) {
  Values shape = shapeOf(b, destination);
  if (isNumeric(source)) {
    Broadcast broadcast(b, source);
    broadcast.checkFits(b, shape);
    return emitAssign(b, destination, shape, [&](const Values &indices) {
      return broadcast.elementAt(b, shape, indices);
    });
  }

  Values items = source.items();
  if (!source.type.is(Type::Kind::Tuple) || items.empty() || shape.empty() ||
      !llvm::all_of(items,
                    [](const Value &item) { return item.type.isScalar(); }))
    b.fail("bad-assignment"_diag, "cannot assign ", source.type, " to ",
           destination.type, "; use a number, an array or a tuple of numbers");
  for (Value &item : items)
    item = b.cast(item, destination.element());
  Value length = Value::integer(items.size());
  b.check(stretchesTo(b, length, shape.back()), "ValueError",
          Message() << "could not broadcast a tuple of " << length
                    << " into an axis of " << shape.back());
  emitAssign(b, destination, shape, [&](const Values &indices) {
    return selectItem(b, items, indices.back());
  });
}

Values sema::castScalars(Builder &b, Values operands, ScalarType type) {
  for (Value &operand : operands) {
    if (!operand.type.isScalar())
      continue;
    Value narrowed = b.cast(operand, type);
    if (operand.type.weak && operand.element().isInteger() &&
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
    if (isSquare && rhs.type.weak)
      type = numpyOperatorType(op, lhs.type, lhs.type);
    if (op == ast::Operator::MatMult)
      b.fail("unsupported"_diag,
             "operator '@' is not supported; write (a * b).sum() or a loop");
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
    return reduceElements(b, value, Value::integer(0), [&](const Values &x) {
      return b.binary(BinaryKind::Min, x[0], b.cast(x[1], dtype::int64));
    });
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
  Ufunc ufunc(b, op, array, rhs);
  if (!castsWithinKind(ufunc.type, array.element()))
    b.fail("in-place-cast"_diag, "'", spelling(op), "=' gives ", ufunc.type,
           ", which NumPy will not store in ", array.element(),
           "; write a[:] = a ", spelling(op), " b to convert");
  Values shape = shapeOf(b, array);
  Broadcast source(b, ufunc.operands[1]);
  source.checkFits(b, shape);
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
