// The launch's threads that one real thread of a tiled kernel stands for.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_TILES_MEMBERS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_TILES_MEMBERS_H

#include "TilePlan.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

namespace kjit::kj {

/// A member's column and row in the tile, as `si32`s.
using Member = std::array<mlir::Value, 2>;

/// A number for each member, of which those that cannot differ share one. It is
/// a local array, which LLVM keeps in registers, and starts out as 0.
class PerMember {
public:
  PerMember() = default;
  PerMember(ScalarBuilder &b, const TilePlan &plan, mlir::Type type,
            Sides sides);

  mlir::Value load(ScalarBuilder &b, Member member) const;
  void store(ScalarBuilder &b, Member member, mlir::Value value) const;

  Sides sides;

private:
  std::array<mlir::Value, 2> indicesOf(ScalarBuilder &b, Member member) const;

  mlir::Value array;
};

/// The columns and rows of the members that may differ along those sides.
llvm::SmallVector<std::array<unsigned, 2>> distinctMembers(const TilePlan &plan,
                                                           Sides sides);
Member memberAt(ScalarBuilder &b, std::array<unsigned, 2> place);

/// What passes from the code before the loop to the loop, and on from there.
class Handover {
public:
  /// Its arrays are made before `anchor`, where `atEntry` computes too.
  Handover(const TilePlan &plan, mlir::Operation *anchor,
           mlir::IRMapping &parameters);

  /// For a value that `isComputableAtEntry`.
  mlir::Value atEntry(mlir::Value value);
  /// Has the members save a value from before the loop, and gives where. It may
  /// differ along `sides` only.
  PerMember saved(mlir::Value value, Sides sides);
  /// A member's value from before the loop. It is 0 if no member that shares it
  /// has reached the loop.
  mlir::Value restore(ScalarBuilder &b, mlir::Value value, Member member);
  /// For a member that reaches the loop, once nothing more will be asked for.
  void save(ScalarBuilder &b, Member member,
            const mlir::IRMapping &copies) const;

  PerMember hasReached;
  /// The loop's carried values at its end.
  llvm::SmallVector<PerMember> results;

private:
  const TilePlan &plan;
  ScalarBuilder entry;
  mlir::IRMapping &parameters;
  llvm::MapVector<mlir::Value, PerMember> savedValues;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_TILES_MEMBERS_H
