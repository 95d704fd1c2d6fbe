#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Ownership.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_ELIDECOUNTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// A retain and then a release of one base, with only other counts between
/// them, leave its count as it was. The base holds its own reference until that
/// release, so no release in between could have freed it.
static ReleaseOp findPartner(RetainOp retain) {
  Value base = countedBaseOf(retain.getArray());
  for (Operation *op = retain->getNextNode(); isa<RetainOp, ReleaseOp>(op);
       op = op->getNextNode())
    if (auto release = dyn_cast<ReleaseOp>(op);
        release && countedBaseOf(release.getArray()) == base)
      return release;
  return {};
}

namespace {

struct ElideCounts : kj::impl::ElideCountsBase<ElideCounts> {
  void runOnOperation() override {
    for (RetainOp retain : collect<RetainOp>(getOperation())) {
      if (ReleaseOp release = findPartner(retain)) {
        retain.erase();
        release.erase();
        ++numPairs;
      }
    }
  }
};

} // namespace
