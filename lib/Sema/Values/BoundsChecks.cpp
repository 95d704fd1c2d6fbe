#include "Values/BoundsChecks.h"

#include "Values/Indexing.h"
#include "Values/LoopNests.h"
#include "Values/Shapes.h"
#include "kjit/Runtime/Context.h"
#include "kjit/Sema/Limits.h"

using namespace kjit;
using namespace kjit::sema;

static_assert(limits::arrayRank + 2 <= runtime::maxLongErrorValues);

static bool checksIndices(const Builder &b) {
  return b.function.checking != Checking::Off &&
         !b.function.blocks[b.block].isBody;
}

Value sema::checkedPosition(Builder &b, const Value &array, unsigned axis,
                            const Value &index, const Value &position) {
  if (!checksIndices(b))
    return position;
  return b.emit(code::CheckedIndex{/*isEager=*/false},
                {position, index, Value::integer(axis), array},
                Type::ofScalar(dtype::int64, /*weak=*/true));
}

/// Nothing runs with an axis that there is not, but it may yet fold to one.
static Value existingAxis(Builder &b, const Value &array, const Value &axis) {
  Value first =
      b.binary(BinaryKind::Max, b.cast(axis, dtype::int64), Value::integer(0));
  return b.binary(BinaryKind::Min, first, Value::integer(array.rank() - 1));
}

void sema::checkIndex(Builder &b, const Value &array, const Value &axis,
                      const Value &index) {
  if (!checksIndices(b))
    return;
  if (index.type.isArray()) {
    loopOver(b, shapeOf(b, index), {}, [&](const Values &at, const Values &) {
      checkIndex(b, array, axis, loadElement(b, index, at));
      return Values();
    });
    return;
  }

  bool isFlat = axis.type.is(Type::Kind::None);
  Values shape = shapeOf(b, array);
  Value extent = isFlat ? productOf(b, shape) : itemOn(b, shape, axis);
  b.emit(code::CheckedIndex{/*isEager=*/true},
         {wrappedIndex(b, index, extent), index,
          isFlat ? Value::integer(-1) : existingAxis(b, array, axis), array},
         Type::ofScalar(dtype::int64));
}
