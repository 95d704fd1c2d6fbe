#include "kjit/Dialect/Transforms/Passes.h"

namespace kjit::kj {
#define GEN_PASS_DEF_KEEPELEMENTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct KeepElements : kjit::kj::impl::KeepElementsBase<KeepElements> {
  void runOnOperation() override {}
};

} // namespace
