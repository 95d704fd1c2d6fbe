#include "Values/BoundsChecks.h"

#include "Values/Indexing.h"
#include "Values/LoopNests.h"
#include "Values/Messages.h"
#include "Values/Shapes.h"
#include "kjit/Runtime/Context.h"
#include "kjit/Sema/Limits.h"

using namespace kjit;
using namespace kjit::sema;

static_assert(limits::arrayRank + 2 <= runtime::maxLongErrorValues);

void sema::checkIndex(Builder &b, const Value &array, const Value &axis,
                      const Value &index) {
  if (!b.function.options.boundscheck || b.function.blocks[b.block].isBody)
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
  Value position = b.cast(wrappedIndex(b, index, extent), dtype::uint64);
  Value isInside =
      b.compare(Comparison::Lt, position, b.cast(extent, dtype::uint64));

  Message message;
  message << "index " << index << " is out of bounds for ";
  if (isFlat)
    message << ".flat";
  else
    message << "axis " << axis;
  appendValues(b, message << " of an array of shape ", {b.tuple(shape)}, "",
               TextUse::Error);
  b.check(isInside, "IndexError", std::move(message));
}
