// What the polynomial of an address tells: its alignment, and which other
// addresses lie at a constant distance. The code generator needs both in order
// to make one wide access of several.

#include "Polynomial.h"
#include "Tuning.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace kjit;
using namespace kjit::backend;

bool backend::inferAlignment(Function &function) {
  Polynomials polynomials;
  bool changed = false;
  for (Instruction &access : instructions(function)) {
    Value *address = getLoadStorePointerOperand(&access);
    if (!address)
      continue;
    Align known(1 << std::min(polynomials.of(address).trailingZeros(),
                              Log2_64(LaunchFacts::alignment)));
    if (known > getLoadStoreAlignment(&access)) {
      setLoadStoreAlignment(&access, known);
      changed = true;
    }
  }
  return changed;
}

/// Two accesses that both happen, through one pointer into a small array, are
/// under 2^31 bytes apart. So their distance modulo 2^32 is their distance.
bool backend::shareAddresses(Function &function) {
  Polynomials polynomials;
  SmallVector<WeakTrackingVH> replaced;
  for (BasicBlock &block : function) {
    struct Group {
      Value *first;
      uint32_t constant;
      std::map<int64_t, Value *> atDistance;
    };
    std::map<decltype(Polynomial::terms), Group> groups;
    for (Instruction &access : block) {
      Value *address = getLoadStorePointerOperand(&access);
      // Only the arrays of the generic address space can be large.
      if (!address || address->getType()->getPointerAddressSpace() == 0)
        continue;
      Polynomial place = polynomials.of(address);
      auto [entry, isFirst] = groups.try_emplace(
          std::move(place.terms), Group{address, place.constant});
      Group &group = entry->second;
      int64_t distance = int32_t(place.constant - group.constant);
      if (isFirst || isa<Constant>(address))
        continue;
      Value *&shared = group.atDistance[distance];
      IRBuilder<> builder(&access);
      if (!shared)
        shared = distance ? builder.CreateInBoundsPtrAdd(
                                group.first, builder.getInt64(distance))
                          : group.first;
      access.setOperand(isa<LoadInst>(access) ? 0 : 1, shared);
      replaced.emplace_back(address);
    }
  }
  bool changed = !replaced.empty();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
  return changed;
}
