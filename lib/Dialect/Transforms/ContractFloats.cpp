#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_CONTRACTFLOATS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// Replaces `sum` with a `kj.fma` if one of its operands is a product nearby.
static bool contract(BinaryOp sum) {
  auto productOf = [&](Value value) {
    auto product = value.getDefiningOp<MulOp>();
    return product && product->getBlock() == sum->getBlock() ? product
                                                             : MulOp();
  };
  ScalarBuilder builder(sum);
  auto subtracted = [&](Value value) -> Value {
    return isa<SubOp>(sum) ? NegOp::create(builder, value) : value;
  };

  FmaOp fused;
  if (MulOp left = productOf(sum.getLhs()))
    fused = FmaOp::create(builder, left.getLhs(), left.getRhs(),
                          subtracted(sum.getRhs()));
  else if (MulOp right = productOf(sum.getRhs()))
    fused = FmaOp::create(builder, subtracted(right.getLhs()), right.getRhs(),
                          sum.getLhs());
  else
    return false;
  sum->replaceAllUsesWith(fused);
  sum->erase();
  return true;
}

namespace {

struct ContractFloats : kj::impl::ContractFloatsBase<ContractFloats> {
  void runOnOperation() override {
    for (BinaryOp op : collect<BinaryOp>(getOperation()))
      if (isa<AddOp, SubOp>(op) && op.getLhs().getType().isFloat() &&
          contract(op))
        ++numFused;
  }
};

} // namespace
