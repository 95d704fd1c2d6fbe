#include "kjit/Dialect/Transforms/Passes.h"

namespace kjit::kj {
#define GEN_PASS_DEF_REORDERTHREADS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct ReorderThreads : kjit::kj::impl::ReorderThreadsBase<ReorderThreads> {
  void runOnOperation() override {}
};

} // namespace
