// ptxas gets some patterns of instructions wrong. These steps break up each, at
// the cost of an instruction. They follow optimisation, and take every
// architecture alike, since PTX for an old one may reach any later GPU.

#ifndef KJIT_LIB_BACKEND_GPU_PTXAS_SHIELDS_H
#define KJIT_LIB_BACKEND_GPU_PTXAS_SHIELDS_H

#include <string>

namespace llvm {
class Function;
class Use;
} // namespace llvm

namespace kjit::backend {

/// Passes the operand through a `prmt` that changes nothing, and that ptxas
/// does not see through. It is a float, or an integer of at most 32 bits.
void shield(llvm::Use &operand);

/// The PTX of that, from `$1` to `$0`, which have 32 bits unless `isWide`. An
/// instruction of one operand, if named, is applied first.
std::string shieldInPtx(bool isWide, std::string_view instruction = {});

void shieldNegations(llvm::Function &function, bool isOptimised);
void shieldNaNs(llvm::Function &function);
void shieldChosenHalves(llvm::Function &function);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_GPU_PTXAS_SHIELDS_H
