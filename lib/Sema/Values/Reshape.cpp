#include "Values/Reshape.h"

#include "Values/Indexing.h"
#include "Values/NewArrays.h"
#include "Values/Reinterpret.h"
#include "Values/Shapes.h"
#include "Values/Views.h"
#include "kjit/ABI/KernelInfo.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

static Value zero() { return Value::integer(0); }
static Value one() { return Value::integer(1); }

static Value contiguousView(Builder &b, const Value &array,
                            const Values &shape) {
  return reinterpretContiguous(b, array, array.element(), zero(), shape,
                               Layout::C);
}

/// Fills in the unknown extent, and checks that the shape holds `size` items.
static Values resolveShape(Builder &b, Values shape, const Value &size) {
  Value numUnknown = zero();
  Value known = one();
  // It tells a product that has wrapped from a true one.
  Value roughly = b.cast(one(), dtype::float64);
  Values isUnknown;
  for (const Value &extent : shape) {
    isUnknown.push_back(b.compare(Comparison::Lt, extent, zero()));
    numUnknown = plus(b, numUnknown, b.cast(isUnknown.back(), dtype::int64));
    known = times(b, known, b.select(isUnknown.back(), one(), extent));
    roughly =
        times(b, roughly,
              b.cast(b.binary(BinaryKind::Max, extent, one()), dtype::float64));
  }
  b.check(b.compare(Comparison::Le, numUnknown, one()), "ValueError",
          Message() << "can only specify one unknown dimension");

  Value inferred = one();
  Value fits = equals(b, known, size);
  if (Value infers = equals(b, numUnknown, 1);
      infers.type.constantTruth() != false) {
    inferred = b.binary(BinaryKind::FloorDiv, size, known);
    Value divides = equals(b, times(b, inferred, known), size);
    divides = both(b, divides, b.compare(Comparison::Ne, known, zero()));
    fits = b.select(infers, divides, fits);
  }
  // The extents of an empty array must stay as small as those of any other.
  Value limit = b.binary(BinaryKind::Max, plus(b, size, size),
                         Value::integer(LaunchFacts::smallCount));
  if (!roughly.type.constant() ||
      roughly.type.constant()->real() > double(LaunchFacts::smallCount))
    fits =
        both(b, fits,
             b.compare(Comparison::Le, roughly, b.cast(limit, dtype::float64)));

  Message message;
  message << "cannot reshape an array of size " << size;
  if (constexpr size_t longestShown = 3; shape.size() <= longestShown) {
    message << " into shape (";
    for (auto [axis, extent] : llvm::enumerate(shape))
      message << (axis ? ", " : "") << extent;
    message << (shape.size() == 1 ? ",)" : ")");
  }
  b.check(fits, "ValueError", std::move(message));
  for (auto [extent, unknown] : llvm::zip(shape, isUnknown))
    extent = b.select(unknown, inferred, extent);
  return shape;
}

namespace {

/// An axis at which a walk through an array in C order may change its stride.
struct Seam {
  /// Whether it does.
  Value exists;
  /// How many elements one step along the axis passes.
  Value period;
  Value stride;
};

} // namespace

static std::vector<Seam> seamsOf(Builder &b, const Value &array) {
  std::vector<Seam> seams;
  Value period = one();
  Value expected = Value::integer(array.element().bytes);
  Values shape = shapeOf(b, array);
  Values strides = stridesOf(b, array);
  for (auto [extent, stride] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(strides))) {
    Value moves = b.compare(Comparison::Ne, extent, one());
    seams.push_back(
        {both(b, moves, b.compare(Comparison::Ne, stride, expected)), period,
         stride});
    expected = b.select(moves, times(b, stride, extent), expected);
    period = times(b, period, extent);
  }
  return seams;
}

/// `view`, or else a copy of `array` with its shape.
static Value viewOrCopy(Builder &b, const Value &array, const Value &view,
                        const Value &isValid, const Values &shape) {
  Type type = view.type.inAnySpace().with(&ArrayTraits::owned, true);
  code::BlockId viewing = b.newBlock();
  code::BlockId copying = b.newBlock();
  code::BlockId joined = b.newBlock();
  b.emit(code::CondBranch{viewing, copying}, isValid);
  b.block = viewing;
  b.emit(code::Branch{joined}, b.convert(view, type));
  b.block = copying;
  b.emit(code::Branch{joined},
         b.convert(contiguousView(b, copyArray(b, array), shape), type));
  b.block = joined;
  return b.addArguments(joined, type);
}

/// A view exists if each seam falls between two of the new axes.
Value sema::reshaped(Builder &b, const Value &array, Values shape,
                     bool mayCopy) {
  Value size = sizeOf(b, array);
  shape = resolveShape(b, std::move(shape), size);
  if (array.type.array().layout == Layout::C || shape.empty())
    return contiguousView(b, array, shape);

  std::vector<Seam> seams = seamsOf(b, array);
  Values strides(shape.size());
  Value period = one();
  Value stride = Value::integer(array.element().bytes);
  for (size_t axis = shape.size(); axis-- > 0;) {
    for (Seam &seam : seams) {
      Value isHere = both(b, seam.exists, equals(b, seam.period, period));
      stride = b.select(isHere, seam.stride, stride);
      seam.exists = both(b, seam.exists, b.logicalNot(isHere));
    }
    strides[axis] = stride;
    stride = times(b, stride, shape[axis]);
    period = times(b, period, shape[axis]);
  }
  Value view = reinterpret(b, array, array.element(), zero(), shape, strides);
  if (array.rank() < 2)
    return view;

  Value isCut = Value::boolean(false);
  for (const Seam &seam : seams)
    isCut = either(b, isCut, seam.exists);
  Value isValid = either(b, equals(b, size, 0), b.logicalNot(isCut));
  if (mayCopy)
    return viewOrCopy(b, array, view, isValid, shape);
  b.check(isValid, "ValueError",
          Message() << "unable to avoid creating a copy while reshaping");
  return view;
}

static Value contiguousAs(Builder &b, const Value &array, const Values &shape) {
  Value view = contiguousView(b, array, shape);
  if (array.type.array().layout == Layout::C)
    return view;
  Value isContiguous = Value::boolean(true);
  for (const Seam &seam : seamsOf(b, array))
    isContiguous = both(b, isContiguous, b.logicalNot(seam.exists));
  return viewOrCopy(b, array, view, isContiguous, shape);
}

Value sema::contiguous(Builder &b, const Value &array, Layout layout) {
  if (layout == Layout::Fortran)
    return transposed(b, contiguous(b, transposed(b, array), Layout::C));
  return contiguousAs(b, array, shapeOf(b, array));
}

Value sema::raveled(Builder &b, const Value &array) {
  return contiguousAs(b, array, {sizeOf(b, array)});
}

Value sema::flatValues(Builder &b, const Value &array) {
  if (array.rank() == 1)
    return array;
  return raveled(
      b, array.type.array().layout == Layout::C ? array : copyArray(b, array));
}
