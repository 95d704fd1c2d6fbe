#include "kjit/Dialect/IR/Facts.h"

using namespace mlir;
using namespace kjit;

static constexpr std::array<std::pair<StringLiteral, bool LaunchFacts::*>, 4>
    factAttributes{{{"kj.small_arrays", &LaunchFacts::smallArrays},
                    {"kj.small_grid", &LaunchFacts::smallGrid},
                    {"kj.disjoint_arrays", &LaunchFacts::disjointArrays},
                    {"kj.own_launch", &LaunchFacts::ownLaunch}}};

static constexpr StringLiteral blockThreadsAttribute = "kj.max_block_threads";
static constexpr StringLiteral blockAttribute = "kj.block";

static constexpr std::array<std::pair<StringLiteral, uint32_t LaunchFacts::*>,
                            2>
    maskAttributes{{{"kj.aligned_data", &LaunchFacts::alignedData},
                    {"kj.aligned_rows", &LaunchFacts::alignedRows}}};

LaunchFacts kj::factsOf(Operation *op) {
  Operation *module = isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>();
  LaunchFacts facts;
  for (auto [name, fact] : factAttributes)
    facts.*fact = module->hasAttr(name);
  if (auto threads = module->getAttrOfType<IntegerAttr>(blockThreadsAttribute))
    facts.maxBlockThreads = threads.getInt();
  for (auto [name, fact] : maskAttributes)
    if (auto mask = module->getAttrOfType<IntegerAttr>(name))
      facts.*fact = mask.getInt();
  if (auto block = module->getAttrOfType<DenseI16ArrayAttr>(blockAttribute);
      block && block.size() == 3)
    llvm::copy(block.asArrayRef(), facts.block.begin());
  return facts;
}

void kj::setFacts(ModuleOp module, LaunchFacts facts) {
  for (auto [name, fact] : factAttributes)
    if (facts.*fact)
      module->setAttr(name, UnitAttr::get(module.getContext()));
  if (facts.maxBlockThreads)
    module->setAttr(blockThreadsAttribute,
                    Builder(module).getI64IntegerAttr(facts.maxBlockThreads));
  for (auto [name, fact] : maskAttributes)
    if (facts.*fact)
      module->setAttr(name, Builder(module).getI64IntegerAttr(facts.*fact));
  if (facts.block[0])
    module->setAttr(blockAttribute,
                    Builder(module).getDenseI16ArrayAttr(
                        llvm::to_vector_of<int16_t>(facts.block)));
}

bool kj::isSmall(ArrayType type, LaunchFacts facts) {
  if (type.getSpace() == AddressSpace::Global)
    return facts.smallArrays;
  return type.getSpace() != AddressSpace::Generic;
}
