#include "InStep.h"

#include "../Loops/Edits.h"
#include "../Loops/Sizes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// A merged round of more instructions gains nothing from being unrolled.
static constexpr uint64_t maxUnrolledRound = 60;

Value MergedThread::copy(ScalarBuilder &b, Value value) {
  value = path.arguments.lookup_or(value, value);
  if (copies.contains(value))
    return copies.lookup(value);
  if (Value position = reads.valueAt(b, value, place))
    copies.map(value, position);
  else
    copy(b, value.getDefiningOp());
  return copies.lookup(value);
}

void MergedThread::copy(ScalarBuilder &b, Operation *op) {
  SmallVector<Value, 4> operands;
  for (Value used : op->getOperands())
    operands.push_back(copy(b, used));
  b.clone(*op, copies)->setOperands(operands);
}

namespace {

/// Tests guards. One may have no meaning unless those before it hold, so one is
/// left out only if an earlier one implies it.
class Test {
public:
  Test(ScalarBuilder &b, Formulas &formulas, Value first)
      : b(b), formulas(formulas), result(first) {}

  /// Takes the guards within `loop` from the front. `members` has each thread
  /// once for each corner of the loops so far.
  void add(ArrayRef<CommonPath::Guard> &guards, ForOp loop,
           MutableArrayRef<MergedThread> members) {
    while (!guards.empty()) {
      ForOp inner;
      for (ForOp around = guards.front().loop; around != loop;
           around = around->getParentOfType<ForOp>()) {
        if (!around)
          return;
        inner = around;
      }
      if (inner)
        addLoop(guards, inner, members);
      else
        addGuard(guards.consume_front(), members);
    }
  }

  Value holds() const { return result; }

private:
  void addGuard(const CommonPath::Guard &guard,
                MutableArrayRef<MergedThread> members) {
    // The last and then the first imply the most.
    for (size_t turn = 0; turn < members.size(); ++turn) {
      Value own = members[turn ? turn - 1 : members.size() - 1].copy(
          b, guard.condition);
      SmallVector<Polynomial, 2> margins = formulas.marginsOf(own, guard.holds);
      if (margins.empty() ||
          llvm::count_if(
              margins, [&](const Polynomial &margin) { return isNew(margin); }))
        result = b.both(result, guard.holds ? own : b.negation(own));
    }
  }

  /// What holds in a loop that has no round implies nothing.
  void addLoop(ArrayRef<CommonPath::Guard> &guards, ForOp loop,
               MutableArrayRef<MergedThread> members) {
    using enum BinaryKind;
    Value start = members.front().copy(b, loop.getStart());
    Value stop = members.front().copy(b, loop.getStop());
    WideInt step = *integerOf(loop.getStep());
    std::optional<WideInt> first = integerOf(start);
    std::optional<WideInt> end = integerOf(stop);
    Value last;
    if (first && end) {
      last = b.like(start, *first + std::max<WideInt>(*end - 1 - *first, 0) /
                                        step * step);
    } else {
      ScalarType type = scalarTypeOf(start.getType());
      Value highest = b.binary(Sub, stop, b.like(stop, 1), /*exact=*/true);
      Value distance = b.cast(b.binary(Sub, highest, start),
                              {ScalarType::Kind::Unsigned, type.bytes});
      last =
          step == 1
              ? highest
              : b.binary(Sub, highest,
                         b.cast(b.binary(Mod, distance, b.like(distance, step)),
                                type),
                         /*exact=*/true);
    }
    std::vector<MergedThread> corners;
    for (Value counter : {start, last})
      for (const MergedThread &member : members)
        corners.emplace_back(member).copies.map(loop.getCounter(), counter);
    Test within = *this;
    within.result = b.constant(Scalar::ofBool(true));
    Value passes = within.result;
    within.add(guards, loop, corners);
    result = b.both(result, b.select(b.compare(Comparison::Lt, start, stop),
                                     within.result, passes));
  }

  bool isNew(Polynomial margin) {
    int64_t constant = margin.terms[{}];
    margin.terms.erase(Polynomial::Product());
    auto [known, isFirst] =
        least.try_emplace(std::move(margin.terms), constant);
    return isFirst ||
           constant <
               std::exchange(known->second, std::min(known->second, constant));
  }

  ScalarBuilder &b;
  Formulas &formulas;
  Value result;
  /// The least constant that has been tested with each rest of a margin.
  std::map<decltype(Polynomial::terms), int64_t> least{{{}, 0}};
};

} // namespace

Value kj::emitTest(ScalarBuilder &b, FuncOp kernel,
                   MutableArrayRef<MergedThread> members) {
  Formulas formulas(kernel);
  // If the last is in the grid, all are.
  const Place &last = members.back().place;
  Test test(b, formulas, b.compare(Comparison::Lt, last.block, last.blocks));
  ArrayRef<CommonPath::Guard> guards = members.front().path.guards;
  test.add(guards, {}, members);
  return test.holds();
}

static void run(ScalarBuilder &b, MergedThread &member, Operation *op) {
  if (op->getNumResults())
    member.copy(b, op->getResult(0));
  else
    member.copy(b, op);
}

static void runTail(ScalarBuilder &b, MergedThread &member, Block *end) {
  const CommonPath &path = member.path;
  Block *head = b.getInsertionBlock();
  for (Block *block : path.tail) {
    Block *own = startBlock(b, end, block->getArgumentTypes());
    member.copies.map(block, own);
    member.copies.map(block->getArguments(), own->getArguments());
  }
  b.setInsertionPointToEnd(head);
  run(b, member, path.fork);
  for (Block *block : path.tail) {
    b.setInsertionPointToEnd(member.copies.lookup(block));
    for (Operation &op : *block)
      if (isa<ReturnOp>(op))
        BranchOp::create(b, ValueRange(), end);
      else
        run(b, member, &op);
  }
}

/// Runs `rest` of the path, and its tail. Leaves the builder where the member's
/// ways have met again, whether it has failed or not.
static void runAlone(ScalarBuilder &b, MergedThread &member,
                     ArrayRef<Operation *> rest) {
  const CommonPath &path = member.path;
  Block *head = b.getInsertionBlock();
  Block *end = startBlock(b, head->getNextNode());
  b.setInsertionPointToEnd(head);
  for (Operation *op : llvm::concat<Operation *const>(path.placeStores, rest))
    run(b, member, op);
  if (path.fork)
    runTail(b, member, end);
  else
    BranchOp::create(b, ValueRange(), end);
  SmallVector<CheckOp> checks;
  for (Block *block = head; block != end; block = block->getNextNode())
    llvm::append_range(checks, block->getOps<CheckOp>());
  for (CheckOp check : checks)
    reportAndJump(check, end);
  b.setInsertionPointToEnd(end);
}

static void runStage(ScalarBuilder &b, MutableArrayRef<MergedThread> members,
                     const CheckStage &stage, Block *inTurn) {
  for (Operation *op : stage.ops)
    for (MergedThread &member : members)
      run(b, member, op);
  Value pass;
  for (CheckOp check : stage.checks)
    for (MergedThread &member : members)
      pass = b.both(pass, member.copy(b, check.getCondition()));
  if (!pass)
    return;
  Block *head = b.getInsertionBlock();
  Block *next = startBlock(b, head->getNextNode());
  b.setInsertionPointToEnd(head);
  CondBranchOp::create(b, pass, next, inTurn);
  b.setInsertionPointToEnd(next);
}

/// Those of the first member, then those of the second, and so on.
static SmallVector<Value> copyAll(ScalarBuilder &b,
                                  MutableArrayRef<MergedThread> members,
                                  ValueRange values) {
  SmallVector<Value> all;
  for (MergedThread &member : members)
    for (Value value : values)
      all.push_back(member.copy(b, value));
  return all;
}

static void shareOut(MutableArrayRef<MergedThread> members, ValueRange values,
                     ValueRange all) {
  for (auto [number, member] : llvm::enumerate(members))
    member.copies.map(values, all.slice(number * values.size(), values.size()));
}

static void enterLoop(ScalarBuilder &b, MutableArrayRef<MergedThread> members,
                      ForOp loop) {
  SmallVector<Value> bounds =
      copyAll(b, members.take_front(),
              {loop.getStart(), loop.getStop(), loop.getStep()});
  SmallVector<Value> initial = copyAll(b, members, loop.getInitial());
  Block *before = b.getInsertionBlock();
  Block *done =
      b.createBlock(before->getParent(), std::next(before->getIterator()),
                    ValueRange(initial).getTypes(),
                    SmallVector<mlir::Location>(initial.size(), b.getLoc()));
  b.setInsertionPointToEnd(before);
  ForOp merged = startLoop(b, bounds[0], bounds[1], bounds[2],
                           loop.getOverflow(), initial, done);
  merged.setDirection(loop.getDirection());
  merged->setLoc(loop.getLoc());
  for (MergedThread &member : members)
    member.copies.map(loop.getCounter(), merged.getCounter());
  shareOut(members, loop.getCarried(), merged.getCarried());
  shareOut(members, loop.getDone()->getArguments(), done->getArguments());
}

static void leaveLoop(ScalarBuilder &b, MutableArrayRef<MergedThread> members,
                      ContinueOp end) {
  ForOp merged =
      ContinueOp::create(b, copyAll(b, members, end.getValues())).getParentOp();
  if (sizeOf(merged) > maxUnrolledRound || !integerOf(merged.getStart()))
    merged.setUnroll(Unrolling::never);
  b.setInsertionPointToEnd(merged.getDone());
}

void kj::emitInStep(ScalarBuilder &b, MutableArrayRef<MergedThread> members,
                    Block *inTurn) {
  const CommonPath &path = members.front().path;
  for (const CheckStage &stage : path.stages)
    runStage(b, members, stage, inTurn);
  ArrayRef<Operation *> rest = ArrayRef(path.ops).drop_until(isIndexCheck);
  for (Operation *op : ArrayRef(path.ops).drop_back(rest.size())) {
    if (auto loop = dyn_cast<ForOp>(op))
      enterLoop(b, members, loop);
    else if (auto end = dyn_cast<ContinueOp>(op))
      leaveLoop(b, members, end);
    else
      for (MergedThread &member : members)
        run(b, member, op);
  }
  if (path.fork || !rest.empty())
    for (MergedThread &member : members)
      runAlone(b, member, rest);
}
