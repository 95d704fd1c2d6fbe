// Arithmetic on shapes, indices and axes, all of them int64. An axis need not
// be constant: the rank is known all the same, and selects choose among
// extents.

#ifndef KJIT_LIB_SEMA_VALUES_SHAPES_H
#define KJIT_LIB_SEMA_VALUES_SHAPES_H

#include "Values/Builder.h"

namespace kjit::sema {

Value plus(Builder &b, const Value &lhs, const Value &rhs);
Value minus(Builder &b, const Value &lhs, const Value &rhs);
Value times(Builder &b, const Value &lhs, const Value &rhs);
Value equals(Builder &b, const Value &lhs, const Value &rhs);
Value equals(Builder &b, const Value &lhs, int64_t rhs);
Value both(Builder &b, const Value &lhs, const Value &rhs);
Value either(Builder &b, const Value &lhs, const Value &rhs);

Value productOf(Builder &b, const Values &extents);
/// The position in C order of an index, and the index at such a position.
Value flatPosition(Builder &b, const Values &shape, const Values &indices);
Values unravel(Builder &b, const Values &shape, Value position);

void checkRank(Builder &b, size_t rank);
void checkExtents(Builder &b, const Values &shape);
/// The message follows `what`, and gives the two extents that differ.
void checkSameShape(Builder &b, const Values &shape, const Values &other,
                    std::string_view what,
                    const std::string &exception = "ValueError");

/// One of `rank` axes, counted from the front.
Value axisOf(Builder &b, const Value &axis, unsigned rank);
/// An axis or a tuple of them, none repeated.
Values axesOf(Builder &b, const Value &axes, unsigned rank);
/// Several axes must be constants.
Values ascending(Builder &b, Values axes);
Values everyAxis(unsigned rank);

Value itemOn(Builder &b, const Values &items, const Value &axis);
Values without(Builder &b, const Values &items, const Value &axis);
Values inserted(Builder &b, const Values &items, const Value &axis,
                const Value &item);
Values replaced(Builder &b, Values items, const Value &axis, const Value &item);

Values broadcastShape(Builder &b, llvm::ArrayRef<Values> shapes);
void checkBroadcastsTo(Builder &b, const Values &shape, const Values &full);
/// Where an array of `shape` is read at `indices` of `full`. The last axes line
/// up.
Values broadcastPositions(Builder &b, const Values &shape, const Values &full,
                          const Values &indices);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_SHAPES_H
