#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Transforms/Passes.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_SHARECLEANUPS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

/// A block, and the arrays that are released from there to the return.
struct Cleanup {
  Block *block;
  llvm::BitVector released;
};

} // namespace

/// A block that only reports, releases and returns nothing of worth. Its
/// releases can come last, in any order.
static bool isBareExit(Block &block) {
  auto exit = dyn_cast<ReturnOp>(block.getTerminator());
  return exit && !block.getOps<ReleaseOp>().empty() &&
         llvm::all_of(
             exit.getValues(),
             [](Value value) { return value.getDefiningOp<ZeroOp>(); }) &&
         llvm::all_of(block, [](Operation &op) {
           return isa<ReleaseOp, ReportOp>(op) || isMemoryEffectFree(&op);
         });
}

namespace {

struct ShareCleanups : kj::impl::ShareCleanupsBase<ShareCleanups> {
  void runOnOperation() override {
    std::vector<Cleanup> exits = findExits();
    if (exits.size() < 2)
      return;
    // Each exit then releases what the largest part of it does not, and goes on
    // to that. Arrays come and go one at a time, so the difference is small.
    std::ranges::sort(
        exits, {}, [](const Cleanup &exit) { return exit.released.count(); });
    std::vector<Cleanup> shared{{makeReturn(), {}}};
    // A part of an exit ends with one of its arrays, so few need a look.
    std::vector<SmallVector<size_t, 1>> endingWith(arrays.size());
    for (const Cleanup &exit : exits) {
      SmallVector<size_t> candidates{0};
      for (unsigned number : exit.released.set_bits())
        llvm::append_range(candidates, endingWith[number]);
      llvm::sort(candidates, std::greater());
      const Cleanup *part = &shared[*llvm::find_if(candidates, [&](size_t at) {
        return shared[at].released.subsetOf(exit.released);
      })];
      Block *next = part->block;
      llvm::BitVector rest = exit.released;
      if (rest.reset(part->released).any()) {
        next = makeReleases(rest, next);
        endingWith[exit.released.find_last()].push_back(shared.size());
        shared.push_back({next, exit.released});
      }
      redirect(exit.block, next);
    }
    numShared += exits.size();
  }

  std::vector<Cleanup> findExits() {
    arrays.clear();
    DenseMap<Value, unsigned> numbers;
    std::vector<Cleanup> exits;
    for (Block *block : blocksInOrder(getOperation().getBody())) {
      if (!isBareExit(*block))
        continue;
      Cleanup &exit = exits.emplace_back(block);
      for (ReleaseOp release : block->getOps<ReleaseOp>()) {
        auto [entry, isNew] =
            numbers.try_emplace(release.getArray(), arrays.size());
        if (isNew)
          arrays.push_back(release.getArray());
        exit.released.resize(arrays.size());
        exit.released.set(entry->second);
      }
    }
    return exits;
  }

  ImplicitLocOpBuilder startBlock() {
    FuncOp function = getOperation();
    return ImplicitLocOpBuilder::atBlockEnd(function.getLoc(),
                                            &function.getBody().emplaceBlock());
  }

  Block *makeReturn() {
    ImplicitLocOpBuilder builder = startBlock();
    SmallVector<Value> zeros;
    for (Type type : getOperation().getResultTypes())
      zeros.push_back(ZeroOp::create(builder, type));
    return ReturnOp::create(builder, zeros)->getBlock();
  }

  Block *makeReleases(const llvm::BitVector &released, Block *next) {
    ImplicitLocOpBuilder builder = startBlock();
    for (unsigned number : released.set_bits())
      ReleaseOp::create(builder, arrays[number]);
    return BranchOp::create(builder, ValueRange(), next)->getBlock();
  }

  static void redirect(Block *exit, Block *next) {
    for (auto release : llvm::make_early_inc_range(exit->getOps<ReleaseOp>()))
      release.erase();
    Operation *terminator = exit->getTerminator();
    OpBuilder builder(terminator);
    BranchOp::create(builder, terminator->getLoc(), ValueRange(), next);
    terminator->erase();
  }

  SmallVector<Value> arrays;
};

} // namespace
