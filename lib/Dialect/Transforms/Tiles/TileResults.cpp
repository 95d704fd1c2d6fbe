#include "kjit/Dialect/Transforms/Passes.h"

namespace kjit::kj {
#define GEN_PASS_DEF_TILERESULTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct TileResults : kjit::kj::impl::TileResultsBase<TileResults> {
  void runOnOperation() override {}
};

} // namespace
