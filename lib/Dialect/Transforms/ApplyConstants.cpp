#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/IR/Facts.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_APPLYCONSTANTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct ApplyConstants : kj::impl::ApplyConstantsBase<ApplyConstants> {
  void runOnOperation() override {
    FuncOp kernel = getOperation();
    if (!kernel.getArgAttrs())
      return;
    ScalarBuilder builder(&kernel.front().front());
    auto replace = [&](Value value, std::optional<int64_t> number) {
      if (!number || !value.getType().isInteger())
        return;
      value.replaceAllUsesWith(builder.constant(
          Scalar::ofInteger(scalarTypeOf(value.getType()), *number)));
      ++numReplaced;
    };
    for (Value argument : kernel.getArguments())
      replace(argument, fixedNumber(argument));
    for (DimOp dim : collect<DimOp>(kernel))
      replace(dim, fixedNumber(dim.getArray(), dim.getAxis()));
  }
};

} // namespace
