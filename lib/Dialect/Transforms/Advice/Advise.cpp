#include "kjit/Dialect/Transforms/Passes.h"

namespace kjit::kj {
#define GEN_PASS_DEF_ADVISE
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct Advise : kjit::kj::impl::AdviseBase<Advise> {
  void runOnOperation() override {}
};

} // namespace
