#include "Values/LoopNests.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

Type sema::carriedType(const Values &values) {
  std::vector<Type> types;
  for (const Value &value : values)
    types.push_back(Type::ofScalar(value.element()));
  return Type::ofItems(Type::Kind::Tuple, std::move(types));
}

static Values loopFrom(Builder &b, const Values &shape, Values indices,
                       const Values &initial, LoopStep step) {
  if (indices.size() == shape.size())
    return step(indices, initial);
  const Value &extent = shape[indices.size()];
  code::BlockId header = b.newBlock();
  auto enter = [&](const Value &counter, Values values) {
    values.insert(values.begin(), counter);
    b.emit(code::Branch{header}, values);
  };
  enter(Value::integer(0), initial);

  b.block = header;
  Value counter = b.addArguments(header, indexTypes(1).front());
  Values current = b.addArguments(header, carriedType(initial)).items();
  code::BlockId inside = b.newBlock();
  code::BlockId exit = b.newBlock();
  b.emit(code::CondBranch{inside, exit},
         b.compare(Comparison::Lt, counter, extent));

  b.block = inside;
  indices.push_back(counter);
  Values next = loopFrom(b, shape, std::move(indices), current, step);
  enter(b.binary(BinaryKind::Add, counter, Value::integer(1)), next);
  b.block = exit;
  return current;
}

Values sema::loopOver(Builder &b, const Values &shape, const Values &initial,
                      LoopStep step) {
  return loopFrom(b, shape, {}, initial, step);
}

void sema::doIf(Builder &b, const Value &condition,
                llvm::function_ref<void()> action) {
  code::BlockId taken = b.newBlock();
  code::BlockId after = b.newBlock();
  b.emit(code::CondBranch{taken, after}, condition);
  b.block = taken;
  action();
  b.emit(code::Branch{after}, {});
  b.block = after;
}
