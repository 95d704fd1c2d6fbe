#include "kjit/Dialect/IR/Facts.h"

using namespace mlir;
using namespace kjit;

static constexpr std::array<std::pair<StringLiteral, bool LaunchFacts::*>, 3>
    factAttributes{{{"kj.small_arrays", &LaunchFacts::smallArrays},
                    {"kj.small_grid", &LaunchFacts::smallGrid},
                    {"kj.disjoint_arrays", &LaunchFacts::disjointArrays}}};

LaunchFacts kj::factsOf(Operation *op) {
  Operation *module = isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>();
  LaunchFacts facts;
  for (auto [name, fact] : factAttributes)
    facts.*fact = module->hasAttr(name);
  return facts;
}

void kj::setFacts(ModuleOp module, LaunchFacts facts) {
  for (auto [name, fact] : factAttributes)
    if (facts.*fact)
      module->setAttr(name, UnitAttr::get(module.getContext()));
}

bool kj::isSmall(ArrayType type, LaunchFacts facts) {
  if (type.getSpace() == AddressSpace::Global)
    return facts.smallArrays;
  return type.getSpace() != AddressSpace::Generic;
}
