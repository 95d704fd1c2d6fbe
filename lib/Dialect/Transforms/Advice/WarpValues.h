// What the threads of one warp compute, as far as that can be told without the
// contents of any array.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ADVICE_WARPVALUES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ADVICE_WARPVALUES_H

#include "kjit/ABI/LaunchSketch.h"
#include "kjit/Dialect/IR/Ops.h"
#include "kjit/Runtime/Cpu.h"

namespace kjit::kj {

inline constexpr unsigned warpLanes = runtime::warpSize;
/// A float is the bits of a double.
using Lanes = std::array<int64_t, warpLanes>;
using LaneMask = uint32_t;

inline bool hasLane(LaneMask mask, unsigned lane) { return mask >> lane & 1; }

enum class Certainty : uint8_t {
  Exact,
  /// As it is in some round of a loop.
  Typical,
  /// It comes of made-up elements, which are equal where their addresses are.
  MadeUp,
  Unknown,
};

/// An array's memory, if that is not a parameter's, whose index says it.
namespace memory {
inline constexpr int64_t captured = -1;
inline constexpr int64_t usersShared = -2;
inline constexpr int64_t other = -3;
} // namespace memory

struct WarpValue {
  struct Axis {
    Lanes extent;
    Lanes stride;
  };

  static WarpValue ofAll(int64_t number);
  /// Takes the other's value in those lanes.
  void take(const WarpValue &other, LaneMask lanes);
  LaneMask trueLanes() const;
  void doubt(Certainty most) { certainty = std::max(certainty, most); }

  Certainty certainty = Certainty::Unknown;
  /// Of an array: its address.
  Lanes numbers{};
  int64_t memory = memory::other;
  llvm::SmallVector<Axis, 0> axes;
};

/// Where the lanes are in a real launch.
struct WarpPlace {
  RealLaunch launch;
  std::array<Lanes, 3> thread{};
  std::array<Lanes, 3> block{};
  LaneMask lanes = 0;
};

class WarpValues {
public:
  WarpValues(FuncOp kernel, const LaunchSketch &sketch, const WarpPlace &place);

  /// The reference lasts until the next change.
  const WarpValue &operator[](mlir::Value value) const;
  void set(mlir::Value value, WarpValue to) { known[value] = std::move(to); }

  /// The element, as an array without axes.
  WarpValue elementOf(mlir::Value array, mlir::ValueRange indices) const;
  /// What a load of the element gives.
  static WarpValue contentsOf(const WarpValue &element, mlir::Type type);
  /// For an operation with one result that is neither an access nor a call.
  WarpValue evaluate(mlir::Operation *op, LaneMask active) const;

private:
  WarpValue evaluateArray(mlir::Operation *op) const;
  WarpValue evaluateView(ViewOp op) const;
  WarpValue evaluateNumber(mlir::Operation *op, Certainty certainty) const;
  WarpValue evaluatePosition(PositionOp op) const;

  const WarpPlace &place;
  llvm::DenseMap<mlir::Value, WarpValue> known;
  WarpValue unknown;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ADVICE_WARPVALUES_H
