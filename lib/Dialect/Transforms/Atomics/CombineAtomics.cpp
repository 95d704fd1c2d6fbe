#include "kjit/Dialect/Transforms/Passes.h"

namespace kjit::kj {
#define GEN_PASS_DEF_COMBINEATOMICS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct CombineAtomics : kjit::kj::impl::CombineAtomicsBase<CombineAtomics> {
  void runOnOperation() override {}
};

} // namespace
