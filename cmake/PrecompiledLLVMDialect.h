// The headers that nearly every file of the lowering to LLVM needs.

#include "PrecompiledMLIR.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
