#include "Caching.h"

#include "kjit/Support/DiskCache.h"
#include "kjit/Support/Text.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Target/TargetMachine.h"

using namespace kjit;

BackendResult
backend::throughCache(const llvm::Module &module,
                      const llvm::TargetMachine &machine,
                      const BackendOptions &options,
                      const std::function<BackendResult()> &generate) {
  DiskCache cache = DiskCache::fromEnvironment();
  if (!cache.isOn())
    return generate();
  std::string bitcode;
  llvm::raw_string_ostream out(bitcode);
  llvm::WriteBitcodeToFile(module, out);
  // The other facts have left their mark on the module.
  const LaunchFacts &facts = options.facts;
  std::string settings =
      concat(options.optLevel, " ", int(options.output), " ",
             options.disabled.bits, " ", facts.smallArrays, facts.smallGrid,
             facts.disjointArrays, facts.largeGrid, " ", facts.block[0], " ",
             facts.block[1], " ", facts.block[2]);
  std::string entry = cache.get(
      {bitcode, machine.getTargetCPU(), machine.getTargetFeatureString(),
       settings},
      [&] {
        auto [code, merging] = generate();
        return std::string{char(merging.factor), char(merging.axis)} + code;
      });
  return {entry.substr(2), {uint8_t(entry[0]), uint8_t(entry[1])}};
}
