#ifndef KJIT_CONVERSION_LINEINFO_H
#define KJIT_CONVERSION_LINEINFO_H

#include <string>
#include <vector>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace kjit {

/// What tells profilers and debuggers the Python line of each instruction.
struct LineInfo {
  struct Function {
    std::string name;
    std::string file;
    unsigned firstLine;
    unsigned lastLine;
  };

  /// The user's functions. Other code counts as the line that calls it.
  std::vector<Function> functions;
  /// Adds DWARF's sections, with which the assembler optimises nothing.
  /// Otherwise the code is the same as without line information.
  bool forDebugger = false;

  /// Gives the locations in a module of the LLVM dialect their debug scopes.
  void attachTo(mlir::ModuleOp module) const;
};

/// For a module that gets no line information. Its translation would still read
/// each operation's whole chain of inlined calls.
void forgetCallers(mlir::ModuleOp module);

} // namespace kjit

#endif // KJIT_CONVERSION_LINEINFO_H
