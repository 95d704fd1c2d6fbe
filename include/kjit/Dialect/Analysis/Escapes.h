#ifndef KJIT_DIALECT_ANALYSIS_ESCAPES_H
#define KJIT_DIALECT_ANALYSIS_ESCAPES_H

#include "kjit/Dialect/IR/Ops.h"

#include "llvm/ADT/SetVector.h"

namespace kjit::kj {

/// Where one array's memory can get to, from within its function.
struct Reach {
  /// The array, and what may be it or a view of it.
  llvm::SmallSetVector<mlir::Value, 8> aliases;
  /// An operation that may show the memory to another thread or keep it, or
  /// that does not work on a thread's own memory. It may be in a callee.
  mlir::Operation *escape = nullptr;
  bool isReturned = false;
  bool isPassedToCall = false;

  bool staysInFunction() const { return !escape && !isReturned; }
};

/// Follows arrays through views, branches and calls. An operation that it does
/// not know counts as an escape.
class Escapes {
public:
  explicit Escapes(mlir::ModuleOp module) : symbols(module) {}

  Reach follow(mlir::Value array);

private:
  struct Summary {
    mlir::Operation *escape;
    bool isReturned;
  };

  Summary summarize(CallOp call, unsigned index);

  mlir::SymbolTable symbols;
  llvm::DenseMap<mlir::Value, Summary> summaries;
};

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_ESCAPES_H
