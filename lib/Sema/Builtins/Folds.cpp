// The builtins that use up an iterable or a generator expression. Each is a
// step, which `Builder::fold` repeats.

#include "Builtins/Builtins.h"
#include "Values/Iteration.h"
#include "Values/Iterators.h"
#include "Values/Operators.h"
#include "Values/Optionals.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

static Value stepResult(Builder &b, const Value &state,
                        const Value &isDone = Value::boolean(false)) {
  return b.tuple({state, isDone});
}

/// No program can spell a step's path.
static void addStep(BuiltinTable &table, const std::string &name,
                    BuiltinTable::Emit emit) {
  table.function("<fold>." + name, "state, item", std::move(emit));
  table.acceptOptionals("<fold>." + name);
}

/// The one item of `found`, which is `None` if there was no item to take.
static Value foundOr(Builder &b, const Value &found, const Value *otherwise,
                     std::string exception, std::string_view message) {
  auto item = [&] { return payloadOf(found).items().back(); };
  if (otherwise)
    return b.branch(isPresent(found), item, [&] { return *otherwise; });
  if (found.type.is(Kind::None))
    b.fail("bad-argument"_diag, "this iterable is always empty");
  b.check(isPresent(found), std::move(exception), Message() << message);
  return item();
}

static void addTests(BuiltinTable &table) {
  for (bool isAny : {true, false}) {
    std::string name = isAny ? "any" : "all";
    addStep(table, name, [=](Call &call) {
      Value truth = truthOfOptional(call.b, call[1]).withWeak(true);
      return stepResult(call.b, truth,
                        isAny ? truth : call.b.logicalNot(truth));
    });
    table.function("builtins." + name, "iterable", [=](Call &call) {
      return call.b.fold(call[0], name, Value::boolean(!isAny));
    });
  }
}

/// The state is the key function, and then `None` or the best key and item.
static Value extremeStep(Call &call, ast::CmpOperator beats) {
  Builder &b = call.b;
  Values state = call[0].items();
  Value key = requirePresent(b, state[0].type.is(Kind::None)
                                    ? call[1]
                                    : b.callValue(state[0], {{call[1]}}));
  Value rival = b.tuple({key, state[0].type.is(Kind::None) ? key : call[1]});
  auto takeRival = [&] { return rival; };
  auto takeBetter = [&] {
    Value best = payloadOf(state[1]);
    return b.branch(truthOf(b, applyComparison(b, beats, key, best.items()[0])),
                    takeRival, [&] { return best; });
  };
  return stepResult(b, b.tuple({state[0], b.branch(isPresent(state[1]),
                                                   takeBetter, takeRival)}));
}

/// Extends `min` or `max`, which so far takes numbers and tuples of them.
static void addExtreme(BuiltinTable &table, const std::string &name,
                       ast::CmpOperator beats) {
  addStep(table, name, [=](Call &call) { return extremeStep(call, beats); });
  std::string path = "builtins." + name;
  BuiltinTable::Emit ofNumbers = table.entries.extract(path).mapped().emit;
  table.function(path, "*values, key=, default=", [=](Call &call) {
    Builder &b = call.b;
    Values given = call[0].items();
    if (given.size() != 1 && call.isGiven(2))
      call.refuse(0, "one iterable, to go with a default");
    const Value &iterable = given.size() == 1 ? given[0] : call[0];
    const std::vector<Type> &items = iterable.type.items();
    if (given.empty() || iterable.type.isScalar() ||
        (iterable.type.is(Kind::Tuple) && !items.empty() && !call.has(1) &&
         llvm::all_of(items, std::mem_fn(&Type::isScalar))))
      return ofNumbers(call);
    Value state = b.fold(iterable, name, b.tuple({call[1], Value()}));
    return foundOr(b, state.items()[1], call.isGiven(2) ? &call[2] : nullptr,
                   "ValueError", name + "() arg is an empty sequence");
  });
}

static Value next(Call &call) {
  Builder &b = call.b;
  if (!isIterator(call[0].type) && !call[0].type.is(Kind::Generator))
    call.refuse(0, "an iterator, as iter() gives");
  return foundOr(b, b.fold(call[0], "next", Value()),
                 call.isGiven(1) ? &call[1] : nullptr, "StopIteration", "");
}

static Value makeTuple(Call &call) {
  Builder &b = call.b;
  if (call[0].type.is(Kind::Generator))
    return b.fold(call[0], "tuple", b.tuple({}), /*isUnrolled=*/true);
  return b.tuple(call.isGiven(0) ? constantItems(b, call[0], "tuple()")
                                 : Values());
}

void sema::addFoldBuiltins(BuiltinTable &table) {
  table.function("<fold>.as_it_is", "iterable",
                 [](Call &call) { return call[0]; });
  addTests(table);
  addExtreme(table, "min", ast::CmpOperator::Lt);
  addExtreme(table, "max", ast::CmpOperator::Gt);

  addStep(table, "sum", [](Call &call) {
    return stepResult(call.b, applyBinary(call.b, ast::Operator::Add, call[0],
                                          requirePresent(call.b, call[1])));
  });
  table.function("builtins.sum", "iterable, start=", [](Call &call) {
    return call.b.fold(call[0], "sum",
                       call.has(1) ? call[1] : Value::integer(0));
  });

  addStep(table, "tuple", [](Call &call) {
    Values items = call[0].items();
    items.push_back(call[1]);
    return stepResult(call.b, call.b.tuple(items));
  });
  table.function("builtins.tuple", "iterable=", makeTuple);

  addStep(table, "next", [](Call &call) {
    return stepResult(call.b, call.b.tuple({call[1]}), Value::boolean(true));
  });
  table.function("builtins.next", "iterator, default=", next);
  table.acceptOptionals("builtins.next");
  table.function("builtins.iter", "iterable",
                 [](Call &call) { return makeIterator(call.b, call[0]); });

  table.function("numba.literal_unroll", "container", [](Call &call) {
    requireIterable(call.b, call[0]);
    if (hasCursor(call[0].type) || !mostTurns(call.b, call[0]))
      call.refuse(0, "a tuple, or a range with constant bounds");
    return call.b.tuple({call[0]}, Kind::Unrolled);
  });
}
