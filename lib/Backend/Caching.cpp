#include "Caching.h"

#include "kjit/Support/DiskCache.h"
#include "kjit/Support/Text.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Target/TargetMachine.h"

using namespace kjit;

std::string
backend::throughCache(const llvm::Module &module,
                      const llvm::TargetMachine &machine, BackendOutput output,
                      const std::function<std::string()> &generate) {
  DiskCache cache = DiskCache::fromEnvironment();
  if (!cache.isOn())
    return generate();
  std::string bitcode;
  llvm::raw_string_ostream out(bitcode);
  llvm::WriteBitcodeToFile(module, out);
  return cache.get({bitcode, machine.getTargetCPU(),
                    machine.getTargetFeatureString(),
                    concat(int(machine.getOptLevel()), " ", int(output))},
                   generate);
}
