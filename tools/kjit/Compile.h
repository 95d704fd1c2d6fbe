#ifndef KJIT_TOOLS_KJIT_COMPILE_H
#define KJIT_TOOLS_KJIT_COMPILE_H

#include "Input.h"
#include "kjit/Cuda/Machine.h"

namespace kjit::command {

enum class Emit : uint8_t { Ast, Mlir, Llvm, Ptx, Cubin };

struct CompileCommand {
  Input input;
  std::optional<std::string> kernel;
  std::optional<std::string> signature;
  Emit emit = Emit::Ptx;
  cuda::TargetOptions target;
  /// Standard output, if none.
  std::optional<std::string> output;
  bool remarks = false;
  bool verbose = false;
};

void compile(const CompileCommand &command);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_COMPILE_H
