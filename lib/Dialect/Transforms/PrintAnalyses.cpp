#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Origins.h"
#include "kjit/Dialect/Analysis/Ranges.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Support/Text.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_PRINTORIGINS
#define GEN_PASS_DEF_PRINTRANGES
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct PrintRanges : kj::impl::PrintRangesBase<PrintRanges> {
  void runOnOperation() override {
    Ranges ranges(getOperation());
    for (Operation *op : collect<Operation *>(getOperation())) {
      if (op->getNumResults() != 1 || !Ranges::isTracked(op->getResult(0)))
        continue;
      Interval interval = ranges.of(op->getResult(0));
      auto end = [&](WideInt value) {
        return Scalar::ofInteger(scalarTypeOf(op->getResult(0).getType()),
                                 int64_t(value));
      };
      std::string text = interval.isEmpty() ? "empty"
                                            : concat(end(interval.low), "..",
                                                     end(interval.high));
      op->setAttr("range", StringAttr::get(&getContext(), text));
    }
  }
};

struct PrintOrigins : kj::impl::PrintOriginsBase<PrintOrigins> {
  void runOnOperation() override {
    Origins origins(getOperation());
    for (LoadOp load : collect<LoadOp>(getOperation())) {
      std::string text = join(origins.of(load.getArray()));
      if (origins.isInvariant(load.getArray()))
        text += " invariant";
      load->setAttr("origins", StringAttr::get(&getContext(), text));
    }
  }
};

} // namespace
