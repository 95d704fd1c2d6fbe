#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_GUARDRECURSION
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct GuardRecursion : kj::impl::GuardRecursionBase<GuardRecursion> {
  void runOnOperation() override {
    for (Operation *function : recursiveFunctions(getOperation())) {
      auto b = ImplicitLocOpBuilder::atBlockBegin(
          function->getLoc(), &cast<FuncOp>(function).front());
      CheckOp::create(b, StackHasRoomOp::create(b), "RecursionError",
                      b.getStrArrayAttr({"maximum recursion depth exceeded"}),
                      ValueRange());
      ++numGuarded;
    }
  }
};

} // namespace
