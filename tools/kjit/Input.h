// The kernel file that a command works on.

#ifndef KJIT_TOOLS_KJIT_INPUT_H
#define KJIT_TOOLS_KJIT_INPUT_H

#include "kjit/Compiler/Defaults.h"
#include "kjit/Compiler/Program.h"

namespace kjit::command {

struct Input {
  std::string path;
  std::vector<Define> defines;
  std::vector<std::string> links;
  std::optional<unsigned> optLevel;
  bool lineinfo = false;
  bool checked = false;
  /// The command itself runs the kernel.
  bool isLaunched = false;
  OptimisationSet disabled;

  bool isMLIR() const { return path.ends_with(".mlir"); }
  Program load() const { return Program(path, defines); }

  /// With `optLevel`, or else `KJIT_OPT`.
  CompileOptions options() const;

  /// Specializes, and prints the warnings.
  Specialization specialize(const Program &program,
                            std::span<const KernelRequest> kernels) const;

  /// Throws `Error` if the outputs cannot be written, or would replace this.
  void checkOutputs(std::span<const std::string> paths) const;
};

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_INPUT_H
