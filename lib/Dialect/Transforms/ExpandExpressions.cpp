#include "ExpressionBody.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_EXPANDEXPRESSIONS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

/// Builds loops in the place of one operation.
class LoopBuilder : public ScalarBuilder {
public:
  /// Takes the indices followed by the carried values, and returns the next
  /// carried values.
  using Body = function_ref<SmallVector<Value>(ValueRange)>;

  using ScalarBuilder::ScalarBuilder;

  /// Runs `body` at each index of `shape`, in C order.
  SmallVector<Value> loopOver(ValueRange shape, ValueRange carried, Body body,
                              ValueRange outerIndices = {}) {
    SmallVector<Value> indices(outerIndices);
    if (shape.empty()) {
      llvm::append_range(indices, carried);
      return body(indices);
    }

    Block *before = getInsertionBlock();
    Block *exit = before->splitBlock(getInsertionPoint());
    Block *header = createBlock(exit);
    Block *inside = createBlock(exit);
    auto enter = [&](Value counter, ValueRange values) {
      SmallVector<Value> operands{counter};
      llvm::append_range(operands, values);
      return BranchOp::create(*this, operands, header);
    };

    setInsertionPointToEnd(before);
    for (Type type : enter(index(0), carried).getOperandTypes())
      header->addArgument(type, getLoc());
    Value counter = header->getArgument(0);
    SmallVector<Value> current(header->getArguments().drop_front());

    setInsertionPointToEnd(header);
    CondBranchOp::create(*this, compare(Comparison::Lt, counter, shape.front()),
                         inside, exit);

    setInsertionPointToEnd(inside);
    indices.push_back(counter);
    SmallVector<Value> next =
        loopOver(shape.drop_front(), current, body, indices);
    enter(binary(BinaryKind::Add, counter, index(1)), next);

    setInsertionPointToStart(exit);
    return current;
  }

  void fill(Value array, ValueRange shape,
            function_ref<Value(ValueRange)> elementAt) {
    loopOver(shape, {}, [&](ValueRange indices) {
      StoreOp::create(*this, elementAt(indices), array, indices);
      return SmallVector<Value>();
    });
  }

  void evaluateInto(Value array, ElementalOp elemental) {
    fill(array, elemental.getShape(), [&](ValueRange indices) {
      return applyBody(*this, elemental.getBody(), indices);
    });
  }

  Value materialize(ElementalOp elemental) {
    ExprType expr = elemental.getType();
    auto type =
        ArrayType::get(getContext(), expr.getElementType(), expr.getRank(),
                       Layout::C, AddressSpace::Generic, /*owned=*/true);
    Value array = AllocOp::create(*this, type, elemental.getShape());
    evaluateInto(array, elemental);
    return array;
  }
};

struct ExpandExpressions : kj::impl::ExpandExpressionsBase<ExpandExpressions> {
  void runOnOperation() override {
    SmallVector<Operation *> ops = collect<Operation *>(getOperation());
    llvm::erase_if(ops, [](Operation *op) {
      return !isa<ElementalOp, MaterializeOp, AssignOp, ReduceOp>(op);
    });
    // From the end: an expression goes after its consumers, and each split
    // moves few operations.
    for (Operation *op : llvm::reverse(ops)) {
      expand(op);
      op->erase();
    }
  }

  void expand(Operation *op) {
    LoopBuilder builder(op);
    if (auto materialize = dyn_cast<MaterializeOp>(op)) {
      materialize.replaceAllUsesWith(
          builder.materialize(materialize.getElemental()));
    } else if (auto assign = dyn_cast<AssignOp>(op)) {
      expandAssign(builder, assign);
    } else if (auto reduce = dyn_cast<ReduceOp>(op)) {
      op->replaceAllUsesWith(builder.loopOver(
          reduce.getShape(), reduce.getInitial(), [&](ValueRange arguments) {
            return SmallVector<Value>{
                applyBody(builder, reduce.getBody(), arguments)};
          }));
    }
  }

  void expandAssign(LoopBuilder &builder, AssignOp assign) {
    ElementalOp elemental = assign.getElemental();
    if (assign.getDirect() || elemental.getBody().getOps<LoadOp>().empty()) {
      builder.evaluateInto(assign.getArray(), elemental);
      return;
    }
    Value copy = builder.materialize(elemental);
    builder.fill(assign.getArray(), elemental.getShape(),
                 [&](ValueRange indices) -> Value {
                   return LoadOp::create(builder, copy, indices);
                 });
    ++numCopies;
  }
};

} // namespace
