// The kernel file that a command works on.

#ifndef KJIT_TOOLS_KJIT_INPUT_H
#define KJIT_TOOLS_KJIT_INPUT_H

#include "kjit/Compiler/Program.h"

namespace kjit::command {

struct Input {
  std::string path;
  std::vector<Define> defines;
  std::vector<std::string> links;
  std::optional<unsigned> optLevel;
  bool lineinfo = false;

  Program load() const { return Program(path, defines); }

  /// Specializes at `optLevel`, or else `KJIT_OPT`, and prints the warnings.
  Specialization specialize(const Program &program,
                            std::span<const KernelRequest> kernels) const;

  /// Throws `Error` if the outputs cannot be written, or would replace this.
  void checkOutputs(std::span<const std::string> paths) const;
};

/// Reads "0" to "3".
std::optional<unsigned> parseOptLevel(std::string_view text);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_INPUT_H
