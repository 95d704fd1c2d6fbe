#include "LoopBuilder.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using Values = LoopBuilder::Values;

Values LoopBuilder::loopOver(ValueRange shape, ValueRange carried, Body body,
                             ValueRange outerIndices) {
  Values indices(outerIndices);
  if (shape.empty()) {
    llvm::append_range(indices, carried);
    return body(indices);
  }

  Values initial{index(0)};
  llvm::append_range(initial, carried);
  Values last = loopWhile(initial, [&](ValueRange current, Test require) {
    Value counter = current.front();
    require(compare(Comparison::Lt, counter, shape.front()));
    indices.push_back(counter);
    Values next =
        loopOver(shape.drop_front(), current.drop_front(), body, indices);
    next.insert(next.begin(), binary(BinaryKind::Add, counter, index(1)));
    return next;
  });
  last.erase(last.begin());
  return last;
}

Values LoopBuilder::loopWhile(ValueRange carried,
                              function_ref<Values(ValueRange, Test)> body) {
  Block *before = getInsertionBlock();
  Block *exit = before->splitBlock(getInsertionPoint());
  Block *header = createBlock(exit);
  Values current;
  for (Type type : carried.getTypes())
    current.push_back(header->addArgument(type, getLoc()));
  setInsertionPointToEnd(before);
  BranchOp::create(*this, carried, header);

  setInsertionPointToEnd(header);
  Values next = body(current, [&](Value condition) {
    Block *test = getInsertionBlock();
    Block *inside = createBlock(exit);
    setInsertionPointToEnd(test);
    CondBranchOp::create(*this, condition, inside, exit);
    setInsertionPointToEnd(inside);
  });
  BranchOp::create(*this, next, header);
  setInsertionPointToStart(exit);
  return current;
}

Values LoopBuilder::choose(Value condition, function_ref<Values()> ifTrue,
                           function_ref<Values()> ifFalse) {
  Block *before = getInsertionBlock();
  Block *after = before->splitBlock(getInsertionPoint());
  Values given;
  auto side = [&](function_ref<Values()> action) {
    Block *block = createBlock(after);
    given = action();
    BranchOp::create(*this, given, after);
    return block;
  };
  Block *taken = side(ifTrue);
  Block *skipped = side(ifFalse);
  setInsertionPointToEnd(before);
  CondBranchOp::create(*this, condition, taken, skipped);
  setInsertionPointToStart(after);
  for (Value &value : given)
    value = after->addArgument(value.getType(), getLoc());
  return given;
}

void LoopBuilder::branchOn(Value condition, function_ref<void()> ifTrue,
                           function_ref<void()> ifFalse) {
  auto withoutValues = [](function_ref<void()> action) {
    return [=] {
      action();
      return Values();
    };
  };
  choose(condition, withoutValues(ifTrue), withoutValues(ifFalse));
}

void LoopBuilder::fill(Value array, ValueRange shape, Body elementAt) {
  loopOver(shape, {}, [&](ValueRange indices) {
    Values element = elementAt(indices);
    auto store = [&] { StoreOp::create(*this, element[0], array, indices); };
    if (element.size() == 1)
      store();
    else
      branchOn(element[1], store, [] {});
    return Values();
  });
}
