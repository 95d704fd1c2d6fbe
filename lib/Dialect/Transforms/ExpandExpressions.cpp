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

  void branchOn(Value condition, function_ref<void()> ifTrue,
                function_ref<void()> ifFalse) {
    Block *before = getInsertionBlock();
    Block *after = before->splitBlock(getInsertionPoint());
    auto side = [&](function_ref<void()> action) {
      Block *block = createBlock(after);
      setInsertionPoint(BranchOp::create(*this, ValueRange(), after));
      action();
      return block;
    };
    Block *taken = side(ifTrue);
    Block *skipped = side(ifFalse);
    setInsertionPointToEnd(before);
    CondBranchOp::create(*this, condition, taken, skipped);
    setInsertionPointToStart(after);
  }

  /// `elementAt` gives a value, and perhaps whether to store it.
  void fill(Value array, ValueRange shape, Body elementAt) {
    loopOver(shape, {}, [&](ValueRange indices) {
      SmallVector<Value> element = elementAt(indices);
      auto store = [&] { StoreOp::create(*this, element[0], array, indices); };
      if (element.size() == 1)
        store();
      else
        branchOn(element[1], store, [] {});
      return SmallVector<Value>();
    });
  }

  /// An array for each value that the body yields.
  SmallVector<Value> materialize(ElementalOp elemental) {
    Region &body = elemental.getBody();
    SmallVector<Value> arrays;
    for (Type element : body.front().getTerminator()->getOperandTypes())
      arrays.push_back(AllocOp::create(
          *this,
          ArrayType::get(getContext(), element, elemental.getType().getRank(),
                         Layout::C, AddressSpace::Generic, /*owned=*/true),
          elemental.getShape()));
    loopOver(elemental.getShape(), {}, [&](ValueRange indices) {
      for (auto [value, array] :
           llvm::zip(applyBody(*this, body, indices), arrays))
        StoreOp::create(*this, value, array, indices);
      return SmallVector<Value>();
    });
    return arrays;
  }
};

struct ExpandExpressions : kj::impl::ExpandExpressionsBase<ExpandExpressions> {
  void runOnOperation() override {
    // Each round lays bare the reductions that were nested one level deeper.
    for (bool found = true; found;) {
      SmallVector<Operation *> ops;
      for (Operation &op : getOperation().getOps())
        if (isa<ElementalOp, MaterializeOp, AssignOp, ReduceOp>(op))
          ops.push_back(&op);
      // From the end: an expression goes after its consumers, and each split
      // moves few operations.
      for (Operation *op : llvm::reverse(ops)) {
        expand(op);
        op->erase();
      }
      found = !ops.empty();
    }
  }

  void expand(Operation *op) {
    LoopBuilder builder(op);
    if (auto materialize = dyn_cast<MaterializeOp>(op)) {
      op->replaceAllUsesWith(builder.materialize(materialize.getElemental()));
    } else if (auto assign = dyn_cast<AssignOp>(op)) {
      expandAssign(builder, assign);
    } else if (auto reduce = dyn_cast<ReduceOp>(op)) {
      op->replaceAllUsesWith(builder.loopOver(
          reduce.getShape(), reduce.getInitial(), [&](ValueRange arguments) {
            return applyBody(builder, reduce.getBody(), arguments);
          }));
    }
  }

  void expandAssign(LoopBuilder &builder, AssignOp assign) {
    ElementalOp elemental = assign.getElemental();
    auto writeDirectly = [&] {
      builder.fill(assign.getArray(), elemental.getShape(),
                   [&](ValueRange indices) {
                     return applyBody(builder, elemental.getBody(), indices);
                   });
    };
    auto writeFromCopy = [&] {
      SmallVector<Value> copies = builder.materialize(elemental);
      builder.fill(
          assign.getArray(), elemental.getShape(), [&](ValueRange indices) {
            SmallVector<Value> element;
            for (Value copy : copies)
              element.push_back(LoadOp::create(builder, copy, indices));
            return element;
          });
      ++numCopies;
    };
    if (assign.getDirect() || readsOf(elemental.getBody()).empty())
      writeDirectly();
    else if (assign.getDirectIf())
      builder.branchOn(assign.getDirectIf(), writeDirectly, writeFromCopy);
    else
      writeFromCopy();
  }
};

} // namespace
