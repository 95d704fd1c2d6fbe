#include "kjit/Dialect/Analysis/Accesses.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Origins.h"
#include "kjit/Dialect/Analysis/Ranges.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Support/Text.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_PRINTACCESSES
#define GEN_PASS_DEF_PRINTDEPENDENCE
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

struct PrintDependence : kj::impl::PrintDependenceBase<PrintDependence> {
  void runOnOperation() override {
    Origins origins(getOperation());
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      Dependence dependence(function, origins);
      Formulas formulas(function);
      function.walk([&](Operation *op) {
        if (std::string text = describe(op, dependence, formulas);
            !text.empty())
          op->setAttr("dependence", StringAttr::get(&getContext(), text));
      });
    }
  }

  static std::string describe(Operation *op, const Dependence &dependence,
                              Formulas &formulas) {
    using enum Dependence::Kind;
    constexpr std::array names{"same in grid", "same in block", "affine",
                               "unknown"};
    if (auto loop = dyn_cast<ForOp>(op)) {
      Variation rounds = dependence.of(loop);
      return names[size_t(rounds.meets(Variation::threads)  ? Unknown
                          : rounds.meets(Variation::places) ? SameInBlock
                                                            : SameInGrid)];
    }
    if (isa<ConstantOp>(op) ||
        (!isa<CondBranchOp>(op) && op->getNumResults() != 1))
      return {};
    Value value = op->getNumResults() ? op->getResult(0) : op->getOperand(0);
    Dependence::Kind kind = dependence.kindOf(value, formulas);
    if (kind == Affine && !value.getType().isInteger(1))
      return "affine: " + formulas.toString(formulas.of(value));
    return names[size_t(kind)];
  }
};

struct PrintAccesses : kj::impl::PrintAccessesBase<PrintAccesses> {
  void runOnOperation() override {
    Origins origins(getOperation());
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      Dependence dependence(function, origins);
      Formulas formulas(function);
      Accesses accesses(function, dependence, formulas);
      function.walk([&](Operation *op) {
        if (std::optional<Access> access = accesses.of(op))
          describe(*access, accesses, formulas);
      });
    }
  }

  void describe(const Access &access, Accesses &accesses, Formulas &formulas) {
    auto textOf = [&](const std::optional<Polynomial> &formula) {
      return formula ? formulas.toString(*formula) : "unknown";
    };
    auto attach = [&](StringRef name, ArrayRef<std::string> parts) {
      if (!parts.empty())
        access.op->setAttr(name,
                           StringAttr::get(&getContext(), join(parts, ", ")));
    };
    Polynomial offset = accesses.offsetOf(access);
    SmallVector<std::string> threads;
    SmallVector<std::string> loops;
    for (unsigned axis : {0, 1, 2})
      threads.push_back(textOf(accesses.strideAlong(axis, offset)));
    for (Operation *op = access.op; (op = op->getParentOfType<ForOp>());)
      loops.insert(loops.begin(),
                   textOf(accesses.strideAlong(cast<ForOp>(op), offset)));
    attach("along_threads", threads);
    attach("along_loops", loops);
  }
};

} // namespace
