#include "Caching.h"

#include "kjit/Support/DiskCache.h"
#include "kjit/Support/Text.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Target/TargetMachine.h"

using namespace kjit;

std::string
backend::throughCache(const llvm::Module &module,
                      const llvm::TargetMachine &machine,
                      const BackendOptions &options,
                      const std::function<std::string()> &generate) {
  DiskCache cache = DiskCache::fromEnvironment();
  if (!cache.isOn())
    return generate();
  std::string bitcode;
  llvm::raw_string_ostream out(bitcode);
  llvm::WriteBitcodeToFile(module, out);
  // The other facts have left their mark on the module.
  const LaunchFacts &facts = options.facts;
  std::string settings = concat(options.optLevel, " ", int(options.output), " ",
                                options.disabled.bits, " ", facts.smallArrays,
                                facts.disjointArrays, options.takesGpuChoices);
  return cache.get({bitcode, machine.getTargetCPU(),
                    machine.getTargetFeatureString(), settings},
                   generate);
}
