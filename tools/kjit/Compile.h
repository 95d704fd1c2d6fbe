#ifndef KJIT_TOOLS_KJIT_COMPILE_H
#define KJIT_TOOLS_KJIT_COMPILE_H

#include "Input.h"
#include "kjit/Cuda/Machine.h"

namespace kjit::command {

enum class Emit : uint8_t { Ast, Mlir, Llvm, Ptx, Cubin, Fatbin, Header };

struct CompileCommand {
  Input input;
  std::optional<std::string> kernel;
  std::optional<std::string> signature;
  /// By default PTX, or a fatbin for several architectures.
  std::optional<Emit> emit;
  /// These stand for `target.arch`.
  std::vector<Arch> archs;
  cuda::TargetOptions target;
  /// Standard output, if none.
  std::optional<std::string> output;
  /// Where to list the files that the output depends on, as Make reads them.
  std::optional<std::string> depfile;
  /// Facts of a launch, to show the variant that it would get.
  std::vector<std::string> assumptions;
  bool remarks = false;
  bool verbose = false;
};

void compile(CompileCommand command);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_COMPILE_H
