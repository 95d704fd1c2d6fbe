// How loads get ahead of the index checks that are left.
//
// A check is a branch, and a GPU starts no load from beyond a branch. So checks
// are tested early and together, and a thread that fails such a test runs the
// code as it was, which then fails in the right place.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_CHECKS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_CHECKS_H

#include "kjit/Dialect/Analysis/Origins.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"

namespace kjit::kj {

bool isIndexCheck(mlir::Operation *op);
bool holdsIndexCheck(mlir::Operation *root);
/// Its `position < extent`, in an unsigned type; or null if it has another
/// form.
CmpOp comparisonOf(CheckOp check);

/// Whether it may touch a local array, which stays in registers only if the
/// loops over it are unrolled.
bool touchesLocalArray(ForOp loop);

/// Replaces it by a branch, and gives the block that runs if it fails. That
/// holds only the check, for the caller to replace.
mlir::Block *branchOnCheck(CheckOp check);
/// Has a thread that fails the check report that, and go on at `next`.
void reportAndJump(CheckOp check, mlir::Block *next);

/// Work that goes first, and the checks that can be tested once it is done.
struct CheckStage {
  /// Each after its operands.
  llvm::SmallVector<mlir::Operation *, 0> ops;
  llvm::SmallVector<CheckOp, 0> checks;
};

/// Finds the loads and index checks that can go to the start of some code. A
/// load stays behind each check that may be of its own indices.
class Lookahead {
public:
  /// `isGiven` says what is there at the start. `resolve` may name the value
  /// that a block's argument is.
  explicit Lookahead(std::function<bool(mlir::Value)> isGiven,
                     std::function<mlir::Value(mlir::Value)> resolve = {})
      : isGiven(std::move(isGiven)), resolve(std::move(resolve)) {}

  /// Takes all operations, in their order. A load or a check `mayMove` if it is
  /// sure to run, and would find the same at the start.
  void read(mlir::Operation *op, bool mayMove);
  /// The same for all of a way without branches. Nothing leaves a loop on it.
  void readPath(llvm::ArrayRef<mlir::Operation *> ops, const Origins &origins);

  /// Adds it to the stages with all that it needs, if it can go first.
  bool take(mlir::Operation *op);

  llvm::SmallVector<CheckStage, 2> stages;

private:
  struct Entry {
    /// The longest chain of loads that it is made of.
    unsigned depth = 0;
    unsigned stage = 0;
    llvm::SmallVector<mlir::Operation *, 2> needs;
    bool isTaken = false;
  };

  bool addOperand(Entry &entry, mlir::Value value) const;
  void readCheck(CheckOp check, bool mayMove);

  std::function<bool(mlir::Value)> isGiven;
  std::function<mlir::Value(mlir::Value)> resolve;
  /// Of what can go first.
  llvm::DenseMap<mlir::Operation *, Entry> entries;
  /// The checks so far of positions that could, with the depth of each.
  llvm::SmallVector<std::pair<mlir::Operation *, unsigned>> guards;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_CHECKS_H
