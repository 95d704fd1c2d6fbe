// Estimates how much memory a warp moves, for each way to choose its threads.
// A wrong estimate costs only time.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_TRAFFIC_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_TRAFFIC_H

#include "kjit/Dialect/Analysis/Accesses.h"

namespace kjit::kj {

/// What takes one of the launch's threads to another.
struct Move {
  unsigned axis = 0;
  /// What it adds to `threadIdx` and to `blockIdx` along that axis.
  double threads = 1;
  double blocks = 0;
};

/// The accesses of a kernel to global memory, weighed by how often they run.
class Traffic {
public:
  /// It leaves out the accesses within `ignored`.
  Traffic(FuncOp kernel, const Dependence &dependence, Formulas &formulas,
          mlir::Operation *ignored = nullptr);

  /// To the next thread along an axis of the grid.
  Move along(unsigned axis) const;
  /// What an integer is taken to be, if it is no constant.
  double sizeOf(const Polynomial &formula);
  double sizeOf(mlir::Value integer) { return sizeOf(formulas.of(integer)); }

  /// Of a warp in which `move` leads from each thread to the next.
  double costOf(Move move);
  /// If each access had the better of two moves.
  double costOfEither(Move one, Move other);
  /// Those of `axes`, the cheapest first.
  llvm::SmallVector<unsigned, 3> rank(llvm::ArrayRef<unsigned> axes);
  /// The access that gains most if a warp moves by `better` and not by `worse`.
  const Access &gainsMost(Move worse, Move better);

private:
  struct Weighed {
    Access access;
    Polynomial offset;
    double weight;
  };

  /// One for each access.
  llvm::SmallVector<double> costsOf(Move next);
  double sizeOf(Symbol symbol);
  /// What the current move adds to each.
  double paceOf(const Polynomial &formula);
  double paceOf(Symbol symbol);
  double paceOf(mlir::Value number);
  double paceOfOpaque(mlir::Value number);

  LaunchFacts facts;
  const Dependence &dependence;
  Formulas &formulas;
  std::vector<Weighed> touches;
  Move move;
  llvm::DenseMap<mlir::Value, double> paces;
  unsigned depth = 0;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_TRAFFIC_H
