// A slot stands for one of the block's columns, or one of its rows, and a real
// thread's slots are neighbours. A slot that no member needs is given the
// offset of one that is needed. So each load is one that the launch would make,
// and none has a test.

#include "Staging.h"

#include "../Threads/Places.h"
#include "../Threads/SharedRoom.h"
#include "kjit/Support/Text.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using enum BinaryKind;

static constexpr int64_t blockThreads =
    TilePlan::blockSide * TilePlan::blockSide;
/// No element of a small array is so far from its first.
static constexpr int32_t unneeded = INT32_MIN;

static SmallVector<Value, 2> widened(ScalarBuilder &b,
                                     ArrayRef<Value> indices) {
  return llvm::map_to_vector<2>(
      indices, [&](Value index) { return b.cast(index, dtype::int64); });
}

static Value linearOf(ScalarBuilder &b, Member thread) {
  return scaleAndAdd(b, thread[1], b.like(thread[1], TilePlan::blockSide),
                     thread[0]);
}

Value kj::anyHasReached(ScalarBuilder &b, const TilePlan &plan,
                        const PerMember &hasReached, Sides sides,
                        std::array<unsigned, 2> like) {
  Value any = b.constant(Scalar::ofBool(false));
  for (std::array place : distinctMembers(plan, {true, true}))
    if ((!sides.x || place[0] == like[0]) && (!sides.y || place[1] == like[1]))
      any = b.binary(Or, any, hasReached.load(b, memberAt(b, place)));
  return any;
}

Stage::Stage(LoopBuilder &b, const TilePlan &plan, size_t number, Member thread,
             Handover &handover)
    : plan(plan), stream(plan.streams[number]), thread(thread),
      hasReached(handover.hasReached), array(handover.atEntry(stream.array)),
      stride(handover.atEntry(stream.stride)),
      ownOffsets(handover.saved(stream.firstOffset, stream.sides)) {
  if (!stream.isStaged())
    return;
  int64_t places = plan.placesOf(stream);
  offsets =
      addSharedArray(b, concat("offsets", number), dtype::int32, places + 1);
  staged = addSharedArray(b, concat("tile", number),
                          scalarTypeOf(LoadOp(stream.load).getType()),
                          plan.stagedShapeOf(stream));
  Value linear = linearOf(b, thread);
  auto clear = [&] {
    StoreOp::create(b, b.like(linear, unneeded), offsets, widened(b, linear));
  };
  b.branchOn(b.compare(Comparison::Lt, linear, b.like(linear, places)), clear,
             [] {});
}

Value Stage::slotOf(ScalarBuilder &b, Member member) const {
  unsigned side = stream.sides.y;
  return scaleAndAdd(b, thread[side],
                     b.like(thread[side], plan.shape.tile[side]), member[side]);
}

void Stage::publish(LoopBuilder &b) {
  if (!stream.isStaged())
    return;
  for (std::array place : distinctMembers(plan, stream.sides)) {
    auto tell = [&] {
      Member member = memberAt(b, place);
      Value offset = ownOffsets.load(b, member);
      StoreOp::create(b, offset, offsets, widened(b, slotOf(b, member)));
      StoreOp::create(b, offset, offsets, b.index(plan.placesOf(stream)));
    };
    b.branchOn(anyHasReached(b, plan, hasReached, stream.sides, place), tell,
               [] {});
  }
}

void Stage::learn(ScalarBuilder &b) {
  if (!stream.isStaged())
    return;
  int64_t places = plan.placesOf(stream);
  int64_t width = stream.runsAlongRounds ? TilePlan::depth : places;
  Value linear = b.exactCast(linearOf(b, thread), dtype::uint32);
  Value along =
      b.exactCast(b.binary(Mod, linear, b.like(linear, width)), dtype::int32);
  Value across = b.exactCast(b.binary(FloorDiv, linear, b.like(linear, width)),
                             dtype::int32);
  Value any = LoadOp::create(b, offsets, b.index(places));
  for (int64_t done = 0; done < places * TilePlan::depth;
       done += blockThreads) {
    Value line =
        b.binary(Add, across, b.like(across, done / width), /*exact=*/true);
    Share share =
        stream.runsAlongRounds ? Share{along, line} : Share{line, along};
    Value own = LoadOp::create(b, offsets, widened(b, share.slot));
    share.firstOffset = b.select(
        b.compare(Comparison::Eq, own, b.like(own, unneeded)), any, own);
    shares.push_back(share);
  }
}

Value Stage::loadAt(ScalarBuilder &b, Value firstOffset, Value round) const {
  Value offset = b.binary(Add, firstOffset, b.binary(Mul, round, stride));
  if (stream.mayWrap) {
    Value length = b.cast(DimOp::create(b, array, 0), dtype::int32);
    Value index = b.select(b.compare(Comparison::Lt, offset, b.like(offset, 0)),
                           b.binary(Add, offset, length), offset);
    return LoadOp::create(b, LoadOp(stream.load).getLoc(), array,
                          widened(b, index));
  }
  ArrayType one = cast<ArrayType>(array.getType()).view(0, Layout::C);
  Value element = ReinterpretOp::create(
      b, one, array, b.cast(offset, dtype::int64), ValueRange());
  return LoadOp::create(b, LoadOp(stream.load).getLoc(), element, ValueRange());
}

SmallVector<Value> Stage::fetch(ScalarBuilder &b, Value first,
                                Value last) const {
  return llvm::map_to_vector<6>(shares, [&](const Share &share) {
    return loadAt(
        b, share.firstOffset,
        b.binary(Add, first,
                 b.binary(Min, share.step, b.binary(Sub, last, first))));
  });
}

void Stage::stage(ScalarBuilder &b, ValueRange &fetched) const {
  for (auto [share, value] : llvm::zip(shares, fetched))
    StoreOp::create(b, value, staged, widened(b, {share.step, share.slot}));
  fetched = fetched.drop_front(shares.size());
}

Value Stage::read(ScalarBuilder &b, Member member, Value first,
                  Value step) const {
  if (!stream.isStaged())
    return loadAt(b, ownOffsets.load(b, member), b.binary(Add, first, step));
  return LoadOp::create(b, staged, widened(b, {step, slotOf(b, member)}));
}
