#include "kjit/Dialect/Transforms/Passes.h"

namespace kjit::kj {
#define GEN_PASS_DEF_FETCHROWS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct FetchRows : kjit::kj::impl::FetchRowsBase<FetchRows> {
  void runOnOperation() override {}
};

} // namespace
