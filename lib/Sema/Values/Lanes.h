// Reductions along some axes of an array.

#ifndef KJIT_LIB_SEMA_VALUES_LANES_H
#define KJIT_LIB_SEMA_VALUES_LANES_H

#include "Values/Builder.h"

namespace kjit::sema {

class Lanes;

/// The elements that make one element of the result.
class Lane {
public:
  using Step = llvm::function_ref<Values(
      const Values &carried, const Value &element, const Values &indices)>;

  Lane(const Lanes &lanes, Values outer)
      : lanes(lanes), outer(std::move(outer)) {}

  /// In index order.
  Values fold(const Values &initial, Step step) const;
  /// Carries one value.
  Value
  fold(const Value &initial,
       llvm::function_ref<Value(const Value &, const Value &)> step) const;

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
