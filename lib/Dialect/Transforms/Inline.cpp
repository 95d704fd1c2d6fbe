#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_INLINE
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// A local array dies with its function's frame, so one that may be returned
/// has to move to the caller's.
static bool mustInline(FuncOp function) {
  bool mayReturnLocal = llvm::any_of(function.getResultTypes(), [](Type type) {
    auto array = dyn_cast<ArrayType>(type);
    return array && (array.getSpace() == AddressSpace::Local ||
                     array.getSpace() == AddressSpace::Generic);
  });
  return function.getAlwaysInline() ||
         (mayReturnLocal && !function.getOps<LocalOp>().empty());
}

static size_t sizeOf(FuncOp function) {
  size_t size = 0;
  function.walk([&](Operation *) { ++size; });
  return size;
}

static void inlineCall(CallOp call, FuncOp callee) {
  Block *before = call->getBlock();
  Block *after = before->splitBlock(call);
  for (Value result : call.getResults())
    result.replaceAllUsesWith(
        after->addArgument(result.getType(), call.getLoc()));

  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getInputs());
  callee.getBody().cloneInto(before->getParent(), after->getIterator(),
                             mapping);
  for (Block &original : callee.getBody())
    mapping.lookup(&original)->walk([&](Operation *op) {
      op->setLoc(CallSiteLoc::get(op->getLoc(), call.getLoc()));
    });
  OpBuilder builder = OpBuilder::atBlockEnd(before);
  BranchOp::create(builder, call.getLoc(), ValueRange(),
                   mapping.lookup(&callee.front()));
  for (Block &original : callee.getBody()) {
    auto exit = dyn_cast<ReturnOp>(mapping.lookup(&original)->getTerminator());
    if (!exit)
      continue;
    builder.setInsertionPoint(exit);
    BranchOp::create(builder, exit.getLoc(), exit.getValues(), after);
    exit.erase();
  }
  call.erase();
}

namespace {

struct Inline : kj::impl::InlineBase<Inline> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    recursive = recursiveFunctions(getOperation());
    numCalls.clear();
    for (CallOp call : collect<CallOp>(getOperation()))
      ++numCalls[call.getCalleeAttr().getAttr()];
    for (FuncOp function : calleesFirst(getOperation()))
      inlineInto(function, symbols);
    eraseUnreachable(symbols);
  }

  void eraseUnreachable(SymbolTable &symbols) {
    SmallVector<FuncOp> functions(getOperation().getOps<FuncOp>());
    llvm::SetVector<Operation *> reached;
    for (FuncOp function : functions)
      if (function.isPublic())
        reached.insert(function);
    for (size_t next = 0; next < reached.size(); ++next)
      for (CallOp call : collect<CallOp>(reached[next]))
        reached.insert(symbols.lookup(call.getCallee()));
    for (FuncOp function : functions)
      if (!reached.contains(function))
        symbols.erase(function);
  }

  void inlineInto(FuncOp function, SymbolTable &symbols) {
    // Copies of copies would multiply, so a caller takes only so many.
    constexpr size_t largestCopies = 20;
    size_t room = largestCopies * budget;
    // From the end, so that each split moves few operations.
    SmallVector<CallOp> calls = collect<CallOp>(function);
    for (CallOp call : llvm::reverse(calls)) {
      auto callee = symbols.lookup<FuncOp>(call.getCallee());
      if (recursive.contains(callee))
        continue;
      size_t copied = numCalls[callee.getNameAttr()] == 1 ? 0 : sizeOf(callee);
      bool pays = budget && copied <= std::min<size_t>(budget, room);
      if (call->getParentOp() == function && (pays || mustInline(callee))) {
        inlineCall(call, callee);
        room -= std::min(room, copied);
        ++numInlined;
      }
    }
    // Nothing follows a callee that always raises.
    IRRewriter rewriter(&getContext());
    (void)eraseUnreachableBlocks(rewriter, function.getBody());
  }

  DenseMap<StringAttr, unsigned> numCalls;
  DenseSet<Operation *> recursive;
};

} // namespace
