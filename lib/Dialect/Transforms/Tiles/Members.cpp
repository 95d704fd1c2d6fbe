#include "Members.h"

#include "../Loops/Edits.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

static std::array<int64_t, 2> shapeOf(const TilePlan &plan, Sides sides) {
  return {sides.x ? plan.shape.tile[0] : 1, sides.y ? plan.shape.tile[1] : 1};
}

SmallVector<std::array<unsigned, 2>> kj::distinctMembers(const TilePlan &plan,
                                                         Sides sides) {
  auto [columns, rows] = shapeOf(plan, sides);
  SmallVector<std::array<unsigned, 2>> members;
  for (unsigned row = 0; row < rows; ++row)
    for (unsigned column = 0; column < columns; ++column)
      members.push_back({column, row});
  return members;
}

Member kj::memberAt(ScalarBuilder &b, std::array<unsigned, 2> place) {
  return {b.constant(Scalar::ofInteger(dtype::int32, place[0])),
          b.constant(Scalar::ofInteger(dtype::int32, place[1]))};
}

PerMember::PerMember(ScalarBuilder &b, const TilePlan &plan, Type type,
                     Sides sides)
    : sides(sides) {
  array = LocalOp::create(b,
                          ArrayType::get(b.getContext(), type, 2, Layout::C,
                                         AddressSpace::Local, /*owned=*/false),
                          shapeOf(plan, sides));
  Value zero = ZeroOp::create(b, type);
  for (std::array place : distinctMembers(plan, sides))
    store(b, memberAt(b, place), zero);
}

std::array<Value, 2> PerMember::indicesOf(ScalarBuilder &b,
                                          Member member) const {
  return {sides.x ? b.cast(member[0], dtype::int64) : b.index(0),
          sides.y ? b.cast(member[1], dtype::int64) : b.index(0)};
}

Value PerMember::load(ScalarBuilder &b, Member member) const {
  return LoadOp::create(b, array, indicesOf(b, member));
}

void PerMember::store(ScalarBuilder &b, Member member, Value value) const {
  StoreOp::create(b, value, array, indicesOf(b, member));
}

Handover::Handover(const TilePlan &plan, Operation *anchor,
                   IRMapping &parameters)
    : plan(plan), entry(anchor), parameters(parameters) {
  hasReached = PerMember(entry, plan, entry.getI1Type(), {true, true});
  for (Value carried : ForOp(plan.loop).getCarried())
    results.emplace_back(entry, plan, carried.getType(), plan.sidesOf(carried));
}

Value Handover::atEntry(Value value) {
  return computeAtEntry(entry, value, parameters);
}

PerMember Handover::saved(Value value, Sides sides) {
  if (!savedValues.contains(value))
    savedValues[value] = PerMember(entry, plan, value.getType(), sides);
  return savedValues[value];
}

Value Handover::restore(ScalarBuilder &b, Value value, Member member) {
  return isComputableAtEntry(value)
             ? atEntry(value)
             : saved(value, plan.sidesOf(value)).load(b, member);
}

void Handover::save(ScalarBuilder &b, Member member,
                    const IRMapping &copies) const {
  hasReached.store(b, member, b.constant(Scalar::ofBool(true)));
  for (const auto &[value, place] : savedValues)
    place.store(b, member, copies.lookup(value));
}
