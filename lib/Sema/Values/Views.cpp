#include "Values/Views.h"

#include "Values/Indexing.h"
#include "Values/Reinterpret.h"
#include "Values/Shapes.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

static Value zero() { return Value::integer(0); }

/// The extents of a kernel's arguments, and of shared and local arrays, may be
/// taken to be small. A view that can have larger ones must not pass for such.
static Value withAnyExtents(Builder &b, const Value &array) {
  return b.convert(array, array.type.inAnySpace());
}

Value sema::permuted(Builder &b, const Value &array, const Values &axes) {
  auto isAxis = [](const Value &axis, const Value &other) {
    return axis.type.constantInteger() == other.type.constantInteger();
  };
  Values inOrder = everyAxis(array.rank());
  if (llvm::equal(axes, inOrder, isAxis))
    return array;
  if (llvm::equal(axes, llvm::reverse(inOrder), isAxis))
    return transposed(b, array);
  auto permute = [&](const Values &items) {
    Values moved;
    for (const Value &axis : axes)
      moved.push_back(itemOn(b, items, axis));
    return moved;
  };
  Values shape = permute(shapeOf(b, array));
  return reinterpret(b, array, array.element(), zero(), shape,
                     permute(stridesOf(b, array)));
}

Value sema::withAxisMoved(Builder &b, const Value &array, const Value &from,
                          const Value &to) {
  return permuted(
      b, array,
      inserted(b, without(b, everyAxis(array.rank()), from), to, from));
}

Value sema::withNewAxis(Builder &b, const Value &array, const Value &axis) {
  checkRank(b, array.rank() + 1);
  Values shape = inserted(b, shapeOf(b, array), axis, Value::integer(1));
  Layout layout = array.type.array().layout;
  if (layout != Layout::Strided)
    return reinterpretContiguous(b, array, array.element(), zero(), shape,
                                 layout);
  return reinterpret(b, array, array.element(), zero(), shape,
                     inserted(b, stridesOf(b, array), axis, zero()));
}

/// Without a `step`, it is 1.
static Value sliceOf(Builder &b, const Value &array, const Value &axis,
                     const Value &first, const Value &count,
                     const std::optional<Value> &step) {
  if (std::optional<int64_t> known = axis.type.constantInteger()) {
    Layout layout = layoutAfterSlice(array.type.array().layout, array.rank(),
                                     *known, !step);
    Values operands{array, first, count};
    if (step)
      operands.push_back(*step);
    return b.emit(code::Slice{unsigned(*known)}, operands,
                  array.type.with(&ArrayTraits::layout, layout));
  }
  Values strides = stridesOf(b, array);
  Value stride = itemOn(b, strides, axis);
  if (step)
    strides = replaced(b, strides, axis, times(b, stride, *step));
  Value offset = times(b, first, stride);
  return reinterpret(b, array, array.element(), offset,
                     replaced(b, shapeOf(b, array), axis, count), strides);
}

Value sema::sliceAlong(Builder &b, const Value &array, const Value &axis,
                       const Value &first, const Value &count) {
  return sliceOf(b, array, axis, first, count, std::nullopt);
}

Value sema::flipped(Builder &b, const Value &array, const Value &axis) {
  Value extent = itemOn(b, shapeOf(b, array), axis);
  return sliceOf(b, array, axis, minus(b, extent, Value::integer(1)), extent,
                 Value::integer(-1));
}

Value sema::broadcastTo(Builder &b, const Value &array, const Values &shape) {
  if (shape.size() < array.rank())
    b.fail("rank-mismatch"_diag, "cannot broadcast ", array.type, " to ",
           counted(shape.size(), "dimension"));
  checkExtents(b, shape);
  Value size = Value::constant(Scalar::ofFloat(dtype::float64, 1));
  for (const Value &extent : shape)
    size = times(b, size,
                 b.cast(b.binary(BinaryKind::Max, extent, Value::integer(1)),
                        dtype::float64));
  b.check(b.compare(Comparison::Lt, size,
                    b.cast(Value::integer(maxExtent), dtype::float64)),
          "ValueError", Message() << "the broadcast array is too large");

  Values own = shapeOf(b, array);
  checkBroadcastsTo(b, own, shape);
  Values strides = stridesOf(b, array);
  for (auto [stride, extent] : llvm::zip(strides, own))
    stride = b.select(equals(b, extent, 1), zero(), stride);
  strides.insert(strides.begin(), shape.size() - own.size(), zero());
  return reinterpret(b, withAnyExtents(b, array), array.element(), zero(),
                     shape, strides)
      .asReadOnly();
}

Value sema::diagonalOf(Builder &b, const Value &array, const Value &offset,
                       const Values &axes) {
  Values shape = shapeOf(b, array);
  Values strides = stridesOf(b, array);
  Value skip = zero();
  Value step = zero();
  Value length = Value::integer(maxExtent);
  Value bounded = b.binary(BinaryKind::Max, offset, Value::integer(-maxExtent));
  Value starts[] = {minus(b, zero(), bounded), bounded};
  for (auto [axis, given] : llvm::zip(axes, starts)) {
    Value extent = itemOn(b, shape, axis);
    Value stride = itemOn(b, strides, axis);
    Value start = b.binary(BinaryKind::Min,
                           b.binary(BinaryKind::Max, given, zero()), extent);
    skip = plus(b, skip, times(b, start, stride));
    step = plus(b, step, stride);
    length = b.binary(BinaryKind::Min, length, minus(b, extent, start));
  }
  for (BinaryKind which : {BinaryKind::Max, BinaryKind::Min}) {
    Value axis = b.binary(which, axes[0], axes[1]);
    shape = without(b, shape, axis);
    strides = without(b, strides, axis);
  }
  shape.push_back(length);
  strides.push_back(step);
  return reinterpret(b, array, array.element(), skip, shape, strides);
}

Value sema::partOf(Builder &b, const Value &array, bool isImaginary) {
  ScalarType part = array.element().part();
  Values shape = shapeOf(b, array);
  return reinterpret(b, array, part,
                     Value::integer(isImaginary ? part.bytes : 0), shape,
                     stridesOf(b, array));
}

/// A GPU would end the context at the first misaligned load.
static void checkAligned(Builder &b, const Value &view) {
  Value alignment = Value::integer(view.element().part().bytes);
  Value aligned =
      b.emit(code::IsAligned{}, view, Type::ofScalar(dtype::boolean));
  Values strides = stridesOf(b, view);
  for (auto [stride, extent] : llvm::zip(strides, shapeOf(b, view))) {
    Value fits = equals(b, b.binary(BinaryKind::Mod, stride, alignment), 0);
    aligned = both(b, aligned, either(b, fits, equals(b, extent, 1)));
  }
  b.check(either(b, aligned, equals(b, sizeOf(b, view), 0)), "ValueError",
          Message() << "the data is not aligned for a view as "
                    << view.element().name() << "; view a .copy() of it");
}

Value sema::viewAs(Builder &b, const Value &array, ScalarType element) {
  Value from = Value::integer(array.element().bytes);
  Value to = Value::integer(element.bytes);
  Layout layout = array.type.array().layout;
  Values shape = shapeOf(b, array);
  Values strides = stridesOf(b, array);
  Value source = array;
  if (element.bytes != array.element().bytes) {
    if (shape.empty())
      b.fail("bad-operands"_diag, "an array without axes can be viewed only as "
                                  "a type of the same size");
    // numba-cuda resizes the first axis of a Fortran array; NumPy refuses one.
    size_t axis = layout == Layout::Fortran ? 0 : shape.size() - 1;
    if (layout == Layout::Strided) {
      Value isTrivial = equals(b, shape[axis], 1);
      isTrivial = either(b, isTrivial, equals(b, productOf(b, shape), 0));
      b.check(either(b, isTrivial, equals(b, strides[axis], from)),
              "ValueError",
              Message() << "to change to a dtype of a different size, the last "
                           "axis must be contiguous");
    }
    Value bytes = times(b, shape[axis], from);
    b.check(equals(b, b.binary(BinaryKind::Mod, bytes, to), 0), "ValueError",
            Message() << "an axis of " << bytes
                      << " bytes does not divide into items of " << to);
    shape[axis] = b.binary(BinaryKind::FloorDiv, bytes, to);
    strides[axis] = to;
    if (element.bytes == 1 && array.type.array().space == AddressSpace::Global)
      source = withAnyExtents(b, array);
  }
  Value view =
      layout == Layout::Strided
          ? reinterpret(b, source, element, zero(), shape, strides)
          : reinterpretContiguous(b, source, element, zero(), shape, layout);
  if (element.part().bytes > array.element().part().bytes &&
      !view.type.array().unaligned)
    checkAligned(b, view);
  return view;
}
