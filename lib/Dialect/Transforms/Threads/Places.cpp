#include "Places.h"

#include "../Loops/Checks.h"
#include "../Loops/Edits.h"
#include "kjit/ABI/ArraySlots.h"
#include "kjit/ABI/PtxLimits.h"
#include "kjit/Dialect/Analysis/Order.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

static Value int32Of(ScalarBuilder &b, int64_t value) {
  return b.constant(Scalar::ofInteger(dtype::int32, value));
}

Value kj::blockSize(ScalarBuilder &b, unsigned axis) {
  unsigned fixed = factsOf(b.getInsertionBlock()->getParentOp()).block[axis];
  return fixed ? int32Of(b, fixed) : b.position(Coordinate::block_dim, axis);
}

Value kj::scaleAndAdd(ScalarBuilder &b, Value value, Value scale, Value rest) {
  Value scaled = b.binary(BinaryKind::Mul, value, scale, /*exact=*/true);
  return b.binary(BinaryKind::Add, scaled, rest, /*exact=*/true);
}

Value kj::realPlaceInGrid(ScalarBuilder &b, unsigned axis) {
  Value block = b.position(Coordinate::block_idx, axis);
  Value size = blockSize(b, axis);
  return scaleAndAdd(b, block, size, b.position(Coordinate::thread_idx, axis));
}

Value kj::realThreadInBlock(ScalarBuilder &b) {
  LaunchFacts facts = factsOf(b.getInsertionBlock()->getParentOp());
  Value thread;
  for (unsigned axis : {2, 1, 0}) {
    if (axis && facts.block[axis] == 1)
      continue;
    Value own = b.position(Coordinate::thread_idx, axis);
    thread = thread ? scaleAndAdd(b, thread, blockSize(b, axis), own) : own;
  }
  return thread;
}

Value kj::emitFormula(ScalarBuilder &b, const Polynomial &formula,
                      const Formulas &formulas,
                      function_ref<Value(Value)> copyOf) {
  auto valueOf = [&](Symbol symbol) -> Value {
    if (symbol.kind == Symbol::Kind::Position)
      return b.position(symbol.coordinate, symbol.axis);
    Value value = copyOf(symbol.value);
    if (symbol.kind == Symbol::Kind::Extent)
      return DimOp::create(b, value, symbol.axis);
    if (symbol.kind == Symbol::Kind::Stride)
      return StrideOp::create(b, value, symbol.axis);
    return value;
  };
  Value sum = int32Of(b, 0);
  for (const auto &[product, coefficient] : formula.terms) {
    Value term = int32Of(b, int32_t(coefficient));
    for (unsigned number : product)
      term = b.binary(BinaryKind::Mul, term,
                      b.cast(valueOf(formulas.symbol(number)), dtype::int32));
    sum = b.binary(BinaryKind::Add, sum, term);
  }
  return sum;
}

Place kj::placeAt(ScalarBuilder &b, Value inGrid, Value size, Value blocks) {
  auto divide = [&](BinaryKind kind) {
    Value dividend = b.exactCast(inGrid, dtype::uint32);
    return b.exactCast(
        b.binary(kind, dividend, b.exactCast(size, dtype::uint32)),
        dtype::int32);
  };
  return {inGrid, divide(BinaryKind::Mod), divide(BinaryKind::FloorDiv), blocks,
          size};
}

PlaceReads::PlaceReads(Operation *scope, unsigned axis)
    : axis(axis), inGrid(scope, axis), positions(collect<PositionOp>(scope)) {}

Value PlaceReads::valueAt(ScalarBuilder &b, Value value,
                          const Place &place) const {
  if (const auto *found = inGrid.all().find(value);
      found != inGrid.all().end()) {
    Value sum = place.inGrid;
    if (found->second)
      sum = b.binary(BinaryKind::Add, sum, int32Of(b, found->second),
                     /*exact=*/true);
    return sum.getType() == value.getType()
               ? sum
               : b.exactCast(sum, scalarTypeOf(value.getType()));
  }
  auto read = value.getDefiningOp<PositionOp>();
  if (!read || read.getAxis() != axis)
    return {};
  return std::array{place.thread, place.block, place.size,
                    place.blocks}[size_t(read.getCoordinate())];
}

void PlaceReads::replace(const Place &place) const {
  auto replaceOne = [&](Value value) {
    ScalarBuilder b(value.getDefiningOp());
    if (Value other = valueAt(b, value, place))
      value.replaceAllUsesWith(other);
  };
  for (Value sum : inGrid.all().keys())
    replaceOne(sum);
  for (PositionOp read : positions)
    replaceOne(read);
}

Value kj::addLaunchPlace(ScalarBuilder &b) {
  auto type =
      ArrayType::get(b.getContext(), toMLIRType(b.getContext(), dtype::int32),
                     2, Layout::C, AddressSpace::Local, /*owned=*/false);
  auto place = LocalOp::create(b, type, ArrayRef<int64_t>{2, 3});
  place->setAttr(launchPlaceAttribute, b.getUnitAttr());
  return place;
}

void kj::storeLaunchPlace(ScalarBuilder &b, Value launchPlace,
                          const std::array<Place, 3> &places) {
  for (auto [axis, place] : llvm::enumerate(places))
    for (int64_t row : {0, 1}) {
      std::array indices{b.index(row), b.index(int64_t(axis))};
      StoreOp::create(b, row ? place.size : place.inGrid, launchPlace, indices);
    }
}

void kj::keepPlaceForErrors(FuncOp kernel) {
  if (llvm::none_of(collect<Operation *>(kernel),
                    llvm::IsaPred<CheckOp, RaiseOp, AllocOp>) ||
      launchPlaceOf(kernel))
    return;
  ScalarBuilder b(&kernel.front().front());
  std::array<Place, 3> places;
  for (unsigned axis : llvm::seq(3U))
    places[axis] = {.inGrid = realPlaceInGrid(b, axis),
                    .size = blockSize(b, axis)};
  storeLaunchPlace(b, addLaunchPlace(b), places);
}

bool kj::hasRoomForMapping(FuncOp kernel) {
  size_t slots = RealLaunch::maxParameters;
  for (Type type : kernel.getArgumentTypes()) {
    auto array = dyn_cast<ArrayType>(type);
    slots += array ? ArraySlots{array.getRank()}.count()
                   : 1 + isa<ComplexType>(type);
  }
  return slots * sizeof(uint64_t) <= portableParameterBytes;
}

Value kj::addParameter(FuncOp kernel) {
  unsigned index = kernel.getNumArguments();
  (void)kernel.insertArgument(index,
                              toMLIRType(kernel.getContext(), dtype::int32), {},
                              kernel.getLoc());
  return kernel.getArgument(index);
}

ForOp kj::repeatKernel(FuncOp kernel) {
  Region &code = kernel.getBody();
  Block *entry = &code.front();
  Block *first = entry->splitBlock(entry->begin());
  ScalarBuilder b(kernel.getLoc(), kernel.getContext());
  Block *done = b.createBlock(&code, code.end());
  ReturnOp::create(b, ValueRange());

  b.setInsertionPointToEnd(entry);
  Value zero = int32Of(b, 0);
  ForOp loop =
      startLoop(b, zero, zero, int32Of(b, 1), Overflow::never, {}, done);
  Region &body = loop.getBody();
  body.getBlocks().splice(body.end(), code.getBlocks(), first->getIterator(),
                          done->getIterator());
  BranchOp::create(b, ValueRange(), first);
  Block *next = b.createBlock(&body, body.end());
  ContinueOp::create(b, ValueRange());
  for (Block &block : body)
    if (auto end = dyn_cast<ReturnOp>(block.back())) {
      b.setInsertionPoint(end);
      BranchOp::create(b, ValueRange(), next);
      end.erase();
    }
  return loop;
}

bool kj::isPlain(FuncOp kernel, bool mayFail) {
  return !kernel
              .walk<WalkOrder::PreOrder>([&](Operation *op) {
                bool isAllowed =
                    mayFail && isa<CheckOp, RaiseOp>(op) &&
                    (op->getParentOp() == kernel || isIndexCheck(op));
                return (isAllowed || isImpersonal(op)) &&
                               llvm::none_of(op->getRegions(), hasFlatLoop)
                           ? WalkResult::advance()
                           : WalkResult::interrupt();
              })
              .wasInterrupted();
}
