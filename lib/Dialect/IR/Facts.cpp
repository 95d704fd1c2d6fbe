#include "kjit/Dialect/IR/Facts.h"

using namespace mlir;
using namespace kjit;

static constexpr std::array<std::pair<StringLiteral, bool LaunchFacts::*>, 3>
    factAttributes{{{"kj.small_arrays", &LaunchFacts::smallArrays},
                    {"kj.small_grid", &LaunchFacts::smallGrid},
                    {"kj.disjoint_arrays", &LaunchFacts::disjointArrays}}};

static constexpr StringLiteral blockThreadsAttribute = "kj.max_block_threads";

LaunchFacts kj::factsOf(Operation *op) {
  Operation *module = isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>();
  LaunchFacts facts;
  for (auto [name, fact] : factAttributes)
    facts.*fact = module->hasAttr(name);
  if (auto threads = module->getAttrOfType<IntegerAttr>(blockThreadsAttribute))
    facts.maxBlockThreads = threads.getInt();
  return facts;
}

void kj::setFacts(ModuleOp module, LaunchFacts facts) {
  for (auto [name, fact] : factAttributes)
    if (facts.*fact)
      module->setAttr(name, UnitAttr::get(module.getContext()));
  if (facts.maxBlockThreads)
    module->setAttr(blockThreadsAttribute,
                    Builder(module).getI64IntegerAttr(facts.maxBlockThreads));
}

bool kj::isSmall(ArrayType type, LaunchFacts facts) {
  if (type.getSpace() == AddressSpace::Global)
    return facts.smallArrays;
  return type.getSpace() != AddressSpace::Generic;
}
