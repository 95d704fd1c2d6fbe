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
  void runOnOperation() override {}
};

} // namespace
