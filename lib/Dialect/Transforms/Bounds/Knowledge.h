// What is known of a function's integers, as formulas that are not negative.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_KNOWLEDGE_H
#define KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_KNOWLEDGE_H

#include "kjit/Dialect/Analysis/Formulas.h"

#include "mlir/IR/Dominance.h"

namespace kjit::kj {

/// `margin` is not negative, provided that `premise` is not.
struct Fact {
  Polynomial margin;
  Polynomial premise;
};

using Facts = llvm::SmallVector<std::shared_ptr<const Fact>, 8>;

void appendNew(Facts &facts, const Facts &more);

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

  /// A symbol that is an argument of a loop's header.
  struct Carried {
    struct Way {
      Polynomial value;
      mlir::Block *from;
    };

    mlir::Block *header;
    Way first;
    /// From one round to the next, in the symbols of the former.
    llvm::SmallVector<Way, 2> later;
  };
  std::optional<Carried> carriedAs(unsigned symbol);
  /// Whether all its symbols come before the loop, and so stay as they are.
  bool precedes(const Polynomial &formula, mlir::Block *header) const;

  /// Greater than those of the values that dominate it.
  size_t numberOf(mlir::Value value) const { return order.lookup(value); }

private:
  /// What a number or an extent would be if it were that of `value`.
  Polynomial formulaFor(Symbol symbol, mlir::Value value);
  /// What an integer would be if its sums, products and casts never wrapped.
  std::optional<Polynomial> beforeWrapping(mlir::Value value);
  std::optional<Polynomial> asRunningSum(mlir::BlockArgument carried);
  llvm::SmallVector<Case, 2> casesOfSwapped(unsigned symbol);
  void add(Facts &facts, mlir::Value condition, bool holds, unsigned depth = 0);
  void addOfCounter(Facts &facts, ForOp loop, const Polynomial &counter);

  Formulas &formulas;
  mlir::DominanceInfo dominance;
  llvm::DenseMap<mlir::Value, size_t> order;
  llvm::DenseMap<mlir::Block *, Facts> byBlock;
  /// Those that only branches and loops of earlier blocks lead to.
  llvm::DenseSet<mlir::Block *> joins;
  /// The last counter of a loop that takes longer steps than 1.
  llvm::DenseMap<mlir::Operation *, mlir::Value> lasts;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_KNOWLEDGE_H
