#include "GpuLimits.h"

#include "kjit/Support/Text.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace kjit;
using namespace kjit::lowering;
namespace NVVM = mlir::NVVM;

bool GpuLimits::offers(unsigned capability, PtxVersion version) const {
  return Requirement{{}, capability, version}.isMetBy(target);
}

void GpuLimits::require(StringRef feature, unsigned capability,
                        PtxVersion version) {
  if (!offers(capability, version))
    unmet.push_back({feature.str(), capability, version, e.sourceLocation()});
}

void GpuLimits::requireParameterSpace(LLVM::LLVMFuncOp kernel) {
  uint64_t bytes = 0;
  for (Type type : kernel.getArgumentTypes()) {
    uint64_t size = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() / 8
                                        : sizeof(uint64_t);
    bytes = llvm::alignTo(bytes, size) + size;
  }
  e.setLoc(kernel.getLoc());
  if (bytes > mostParameterBytes)
    throw Error("too-many-parameters"_diag, e.sourceLocation(),
                concat("this kernel's parameters take ", bytes,
                       " bytes, but a GPU takes at most ", mostParameterBytes,
                       "; pass fewer arrays, or numbers in an array"));
  if (bytes > portableParameterBytes)
    require(concat("a parameter list of more than ", portableParameterBytes,
                   " bytes (this one has ", bytes, ")"),
            70, {8, 1});
}

void GpuLimits::throwUnmetRequirements() {
  if (!unmet.empty())
    throw UnmetRequirements(std::move(unmet), target);
}

bool GpuLimits::placeInConstantMemory(StringRef bytes) {
  constexpr size_t constantMemoryBytes = 65536;
  // The emitter adds a byte.
  size_t needed = llvm::alignTo(bytes.size() + 1, storageAlignment);
  if (constantBytesTaken + needed <= constantMemoryBytes &&
      inConstantMemory.insert(bytes).second)
    constantBytesTaken += needed;
  return inConstantMemory.contains(bytes);
}

unsigned lowering::registerLimitOf(LLVM::LLVMFuncOp kernel) {
  auto limit = [&](StringRef name, uint64_t otherwise) {
    auto given = kernel->getAttrOfType<mlir::IntegerAttr>(name);
    return given ? uint64_t(given.getInt()) : otherwise;
  };
  constexpr uint64_t fewest = 24;
  constexpr uint64_t most = 255;
  uint64_t registers = limit(NVVM::NVVMDialect::getMaxnregAttrName(), most);
  if (auto threads = kernel->getAttrOfType<mlir::DenseI32ArrayAttr>(
          NVVM::NVVMDialect::getMaxntidAttrName())) {
    // Each quarter of a multiprocessor has 512 for a lane, and gives them out
    // in eights.
    uint64_t warps = llvm::divideCeil(threads[0], 32) *
                     limit(NVVM::NVVMDialect::getMinctasmAttrName(), 1);
    registers = std::min(registers,
                         llvm::alignDown(512 / llvm::divideCeil(warps, 4), 8));
  }
  return registers >= most ? 0 : std::max(registers, fewest);
}
