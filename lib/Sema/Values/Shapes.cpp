#include "Values/Shapes.h"

#include "Values/Indexing.h"
#include "kjit/Sema/Limits.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

Value sema::plus(Builder &b, const Value &lhs, const Value &rhs) {
  return b.binary(BinaryKind::Add, lhs, rhs);
}

Value sema::minus(Builder &b, const Value &lhs, const Value &rhs) {
  return b.binary(BinaryKind::Sub, lhs, rhs);
}

Value sema::times(Builder &b, const Value &lhs, const Value &rhs) {
  return b.binary(BinaryKind::Mul, lhs, rhs);
}

Value sema::equals(Builder &b, const Value &lhs, const Value &rhs) {
  return b.compare(Comparison::Eq, lhs, rhs);
}

Value sema::equals(Builder &b, const Value &lhs, int64_t rhs) {
  return equals(b, lhs, Value::integer(rhs));
}

/// `decisive` is the value of one operand that settles the result.
static Value connect(Builder &b, bool decisive, const Value &lhs,
                     const Value &rhs) {
  if (std::optional<bool> truth = lhs.type.constantTruth())
    return *truth == decisive ? lhs : rhs;
  if (std::optional<bool> truth = rhs.type.constantTruth())
    return *truth == decisive ? rhs : lhs;
  return b.binary(decisive ? BinaryKind::Or : BinaryKind::And, lhs, rhs);
}

Value sema::both(Builder &b, const Value &lhs, const Value &rhs) {
  return connect(b, false, lhs, rhs);
}

Value sema::either(Builder &b, const Value &lhs, const Value &rhs) {
  return connect(b, true, lhs, rhs);
}

Value sema::productOf(Builder &b, const Values &extents) {
  Value product = extents.empty() ? Value::integer(1) : extents.front();
  for (size_t axis = 1; axis < extents.size(); ++axis)
    product = times(b, product, extents[axis]);
  return product;
}

Value sema::flatPosition(Builder &b, const Values &shape,
                         const Values &indices) {
  Value position = indices.empty() ? Value::integer(0) : indices.front();
  for (size_t axis = 1; axis < shape.size(); ++axis)
    position = plus(b, times(b, position, shape[axis]), indices[axis]);
  return position;
}

Values sema::unravel(Builder &b, const Values &shape, Value position) {
  Values indices(shape.size());
  for (size_t axis = shape.size(); axis-- > 1;) {
    Value rest = b.binary(BinaryKind::FloorDiv, position, shape[axis]);
    indices[axis] = b.binary(BinaryKind::Mod, position, shape[axis]);
    position = rest;
  }
  if (!indices.empty())
    indices.front() = position;
  return indices;
}

void sema::checkRank(Builder &b, size_t rank) {
  if (rank > limits::arrayRank)
    b.fail("too-many-dimensions"_diag, "an array may have at most ",
           limits::arrayRank, " dimensions");
}

void sema::checkExtents(Builder &b, const Values &shape) {
  for (const Value &extent : shape)
    b.check(b.compare(Comparison::Ge, extent, Value::integer(0)), "ValueError",
            Message() << "negative dimensions are not allowed, but got "
                      << extent);
}

void sema::checkSameShape(Builder &b, const Values &shape, const Values &other,
                          std::string_view what, const std::string &exception) {
  if (shape.size() != other.size())
    b.fail("rank-mismatch"_diag, what, ": ", counted(shape.size(), "dimension"),
           " and ", other.size());
  for (auto [extent, next] : llvm::zip(shape, other))
    b.check(equals(b, extent, next), exception,
            Message() << what << ": axes of " << extent << " and " << next);
}

Value sema::axisOf(Builder &b, const Value &axis, unsigned rank) {
  Value given = asCount(b, axis, "an axis");
  Value count = Value::integer(rank);
  Value wrapped = b.select(b.compare(Comparison::Lt, given, Value::integer(0)),
                           plus(b, given, count), given);
  Value exists = b.compare(Comparison::Lt, b.cast(wrapped, dtype::uint64),
                           b.cast(count, dtype::uint64));
  Message message;
  message << "axis " << given << " is out of bounds for an array of "
          << counted(rank, "dimension");
  if (rank == 0 || exists.type.constantTruth() == false)
    b.fail("bad-axis"_diag, join(message.text, "?"));
  b.check(exists, "ValueError", std::move(message));
  return wrapped;
}

Values sema::axesOf(Builder &b, const Value &axes, unsigned rank) {
  Values all;
  for (const Value &given :
       axes.type.is(Type::Kind::Tuple) ? axes.items() : Values{axes}) {
    Value axis = axisOf(b, given, rank);
    for (const Value &earlier : all) {
      Value differs = b.compare(Comparison::Ne, axis, earlier);
      if (differs.type.constantTruth() == false)
        b.fail("bad-axis"_diag, "an axis is repeated");
      b.check(differs, "ValueError", Message() << "an axis is repeated");
    }
    all.push_back(axis);
  }
  return all;
}

Values sema::ascending(Builder &b, Values axes) {
  if (axes.size() < 2)
    return axes;
  if (!llvm::all_of(axes,
                    [](const Value &axis) { return axis.type.constant(); }))
    b.fail("bad-axis"_diag, "these axes must be known at compile time; use "
                            "constants, or take one axis at a time");
  llvm::sort(axes, [](const Value &lhs, const Value &rhs) {
    return lhs.type.constantInteger() < rhs.type.constantInteger();
  });
  return axes;
}

Values sema::everyAxis(unsigned rank) {
  Values axes;
  for (unsigned axis = 0; axis < rank; ++axis)
    axes.push_back(Value::integer(axis));
  return axes;
}

Value sema::itemOn(Builder &b, const Values &items, const Value &axis) {
  Value chosen = items.front();
  for (size_t at = 1; at < items.size(); ++at)
    chosen = b.select(equals(b, axis, int64_t(at)), items[at], chosen);
  return chosen;
}

static Value isBefore(Builder &b, size_t at, const Value &axis) {
  return b.compare(Comparison::Lt, Value::integer(int64_t(at)), axis);
}

Values sema::without(Builder &b, const Values &items, const Value &axis) {
  Values rest;
  for (size_t at = 0; at + 1 < items.size(); ++at)
    rest.push_back(b.select(isBefore(b, at, axis), items[at], items[at + 1]));
  return rest;
}

Values sema::inserted(Builder &b, const Values &items, const Value &axis,
                      const Value &item) {
  Values all;
  for (size_t at = 0; at <= items.size(); ++at)
    all.push_back(b.select(isBefore(b, at, axis),
                           at < items.size() ? items[at] : item,
                           at > 0 ? items[at - 1] : item));
  return replaced(b, std::move(all), axis, item);
}

Values sema::replaced(Builder &b, Values items, const Value &axis,
                      const Value &item) {
  for (auto [at, old] : llvm::enumerate(items))
    old = b.select(equals(b, axis, int64_t(at)), item, old);
  return items;
}

/// Whether an axis of `extent` can be read as one of `full`.
static Value stretchesTo(Builder &b, const Value &extent, const Value &full) {
  Value same = equals(b, extent, full);
  return either(b, same, equals(b, extent, 1));
}

Values sema::broadcastShape(Builder &b, llvm::ArrayRef<Values> shapes) {
  Values full;
  for (Values other : shapes) {
    if (other.size() > full.size())
      std::swap(other, full);
    for (auto [extent, next] :
         llvm::zip(llvm::reverse(full), llvm::reverse(other))) {
      Value merged = b.select(equals(b, extent, 1), next, extent);
      b.check(stretchesTo(b, next, merged), "ValueError",
              Message() << "operands could not be broadcast together: axes of "
                        << extent << " and " << next);
      extent = merged;
    }
  }
  return full;
}

void sema::checkBroadcastsTo(Builder &b, const Values &shape,
                             const Values &full) {
  for (size_t back = 1; back <= shape.size(); ++back) {
    const Value &extent = shape[shape.size() - back];
    Value wanted =
        back <= full.size() ? full[full.size() - back] : Value::integer(1);
    b.check(stretchesTo(b, extent, wanted), "ValueError",
            Message() << "could not broadcast an axis of " << extent
                      << " into one of " << wanted);
  }
}

Values sema::broadcastPositions(Builder &b, const Values &shape,
                                const Values &full, const Values &indices) {
  Values positions(shape.size(), Value::integer(0));
  for (auto [position, extent, wanted, index] :
       llvm::zip(llvm::reverse(positions), llvm::reverse(shape),
                 llvm::reverse(full), llvm::reverse(indices)))
    position = b.emit(code::BroadcastIndex{}, {index, wanted, extent},
                      Type::ofScalar(dtype::int64, /*weak=*/true));
  return positions;
}
