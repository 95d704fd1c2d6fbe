#include "Linking.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace kjit;

/// A linker refuses a function that takes more registers than its caller may.
static unsigned registerLimitOf(const FunctionOptions &kernel) {
  constexpr uint64_t onMultiprocessor = 65536, most = 255, step = 8;
  auto [threads, blocks, cluster] = kernel.launchBounds;
  uint64_t limit = kernel.maxRegisters ? kernel.maxRegisters : most;
  if (threads)
    limit = std::min(limit, onMultiprocessor / llvm::alignTo(threads, 128) /
                                std::max(blocks, 1U) / step * step);
  return limit < most ? unsigned(limit) : 0;
}

static bool callsExternal(const code::Function &function) {
  for (const code::Block &block : function.blocks)
    for (const code::Instruction &instruction : block.instructions)
      if (std::holds_alternative<code::ExternalCall>(instruction.operation))
        return true;
  return false;
}

Linking kjit::linkingOf(const code::Module &code,
                        const CompileOptions &options) {
  Linking linking{.inputs = options.links, .onWarning = options.onLinkWarning};
  for (const auto &function : code.functions) {
    for (const auto &link : function->options.links)
      if (!llvm::is_contained(linking.inputs, link))
        linking.inputs.push_back(link);
    linking.isNeeded |= callsExternal(*function);
    linking.lto |= function->options.lto;
    unsigned limit = registerLimitOf(function->options);
    if (function->linkage == Linkage::Kernel && limit &&
        (!linking.maxRegisters || limit < linking.maxRegisters))
      linking.maxRegisters = limit;
  }
  linking.isNeeded |= !linking.inputs.empty();
  return linking;
}
