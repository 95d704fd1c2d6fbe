// Reductions along some axes of an array.

#ifndef KJIT_LIB_SEMA_VALUES_LANES_H
#define KJIT_LIB_SEMA_VALUES_LANES_H

#include "Values/NamedOps.h"

namespace kjit::sema {

class Lanes;

/// The elements that make one element of the result.
class Lane {
public:
  /// A function of an element.
  using Term = llvm::function_ref<Value(const Value &)>;

  Lane(const Lanes &lanes, Values outer)
      : lanes(lanes), outer(std::move(outer)) {}

  /// At an index of the lane's shape.
  Value at(const Values &indices) const;
  /// As `reduceOver`.
  Value reduce(const Value &initial, Term term, Combiner combine,
               const std::optional<Value> &identity = std::nullopt) const;
  /// Of the magnitudes of terms that have the float or complex `type`.
  Value sumOfSquares(ScalarType type, Term term) const;

private:
  const Lanes &lanes;
  Values outer;
};

class Lanes {
public:
  /// `axes` is an axis, a tuple of them, or `None` for all.
  Lanes(Builder &b, Value array, const Value &axes, bool keepsAxes);

  /// A scalar if no axis is left.
  Value reduce(llvm::function_ref<Value(const Lane &)> reduceLane) const;
  /// The elements of each lane.
  Value count() const;

  Builder &b;
  Value array;
  /// Ascending.
  Values axes;
  /// Of a lane.
  Values shape;

private:
  bool keepsAxes;
};

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_LANES_H
