#include "Checks.h"

#include "../Loops/Failures.h"
#include "Words.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using namespace kjit::kj::words;

LateFailure::LateFailure(ScalarBuilder &b, const Rounds &rounds,
                         ArrayRef<CheckOp> checks)
    : rounds(rounds), checks(checks) {
  auto addCleared = [&](Value zero) {
    Value cell = addCell(rounds.loop, zero.getType());
    StoreOp::create(b, zero, cell, ValueRange());
    return cell;
  };
  which = addCleared(word(b, 0));
  Invariants fixed(rounds.loop);
  for (CheckOp check : checks)
    for (Value value : check.getValues())
      if (!fixed.contains(value) && !cells.contains(value))
        cells[value] = addCleared(b.like(value, 0));
}

Value LateFailure::emitIsClear(ScalarBuilder &b) const {
  return is(b, LoadOp::create(b, which, ValueRange()), Comparison::Eq, 0);
}

void LateFailure::catchIn(ForOp copy, const IRMapping &copies,
                          Block *failed) const {
  DenseMap<Operation *, size_t> numbers;
  for (auto [number, check] : llvm::enumerate(checks))
    numbers[copies.lookup(static_cast<Operation *>(check))] = number;
  breakOnFailure(copy, failed, [&](ScalarBuilder &b, Operation *op) {
    size_t number = numbers.at(op);
    StoreOp::create(b, word(b, int64_t(number) + 1), which, ValueRange());
    CheckOp check = checks[number];
    for (auto [old, value] :
         llvm::zip(check.getValues(), cast<CheckOp>(op).getValues()))
      if (Value cell = cells.lookup(old))
        StoreOp::create(b, value, cell, ValueRange());
  });
}

void LateFailure::emitRaise(ScalarBuilder &b) const {
  Value failed = LoadOp::create(b, which, ValueRange());
  IRMapping copies;
  int64_t number = 0;
  for (CheckOp check : checks) {
    SmallVector<Value> operands{is(b, failed, Comparison::Ne, ++number)};
    for (Value value : check.getValues())
      if (Value cell = cells.lookup(value))
        operands.push_back(LoadOp::create(b, cell, ValueRange()));
      else
        operands.push_back(rounds.compute(b, value, copies));
    b.clone(*check)->setOperands(operands);
  }
}
