// What is known of a function's integers, as formulas that are not negative.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_KNOWLEDGE_H
#define KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_KNOWLEDGE_H

#include "kjit/Dialect/Analysis/Formulas.h"

namespace kjit::kj {

/// `margin` is not negative, provided that `premise` is not.
struct Fact {
  Polynomial margin;
  Polynomial premise;
};

using Facts = llvm::SmallVector<std::shared_ptr<const Fact>, 8>;

class Knowledge {
public:
  /// The formulas must all be exact.
  Knowledge(FuncOp function, Formulas &formulas);

  /// By the branches on the only way to it.
  const Facts &at(mlir::Block *block) { return byBlock[block]; }
  /// By how the symbol is made.
  Facts of(unsigned symbol);

  /// What a symbol is under some more facts.
  struct Case {
    Polynomial value;
    Facts facts;
  };
  /// One of them always applies. There are none unless the symbol is a choice.
  llvm::SmallVector<Case, 2> casesOf(unsigned symbol);

private:
  void add(Facts &facts, mlir::Value condition, bool holds, unsigned depth = 0);
  void addOfCounter(Facts &facts, ForOp loop, const Polynomial &counter);

  Formulas &formulas;
  llvm::DenseMap<mlir::Block *, Facts> byBlock;
  /// Those that only branches from earlier blocks lead to.
  llvm::DenseSet<mlir::Block *> joins;
  /// The last counter of a loop that takes longer steps than 1.
  llvm::DenseMap<mlir::Operation *, mlir::Value> lasts;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_KNOWLEDGE_H
