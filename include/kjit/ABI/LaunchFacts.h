#ifndef KJIT_ABI_LAUNCHFACTS_H
#define KJIT_ABI_LAUNCHFACTS_H

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace kjit {

/// An integer that a launch supplies: a parameter, or an extent of one.
struct LaunchNumber {
  /// Counts in `KernelInfo::parameters`.
  unsigned parameter = 0;
  std::optional<unsigned> axis;

  auto operator<=>(const LaunchNumber &) const = default;
};

/// What holds for one launch. Facts select a variant of a kernel; they are
/// checked at every launch and never change a result. A field that is 0 says
/// nothing.
struct LaunchFacts {
  /// Leaves room to add two such counts in 32 bits.
  static constexpr int64_t smallCount = (int64_t(1) << 30) - 1;
  static constexpr int64_t smallSpan = (int64_t(1) << 31) - 1;
  /// The bytes of a GPU's widest access.
  static constexpr int64_t alignment = 16;
  static constexpr size_t maxConstants = 8;
  static constexpr int64_t largestConstant = 64;
  /// With fewer threads, a large GPU would idle if they were merged.
  static constexpr int64_t manyThreads = int64_t(1) << 20;

  /// In every array argument, each extent and the number of elements are at
  /// most `smallCount`, and the elements span at most `smallSpan` bytes.
  bool smallArrays = false;
  /// Along each axis the grid has at most `smallCount` threads.
  bool smallGrid = false;
  /// No array argument that the kernel may write overlaps another argument.
  bool disjointArrays = false;
  /// The launch has at least `manyThreads`, and several blocks along each axis
  /// on which a block has several threads.
  bool largeGrid = false;
  /// A block has at most this many threads, which must all fit the registers
  /// of a multiprocessor.
  unsigned maxBlockThreads = 0;
  /// Bit i: parameter i is an array whose first element is at a multiple of
  /// `alignment`.
  uint32_t alignedData = 0;
  /// Bit i: parameter i is a C array of rank 2 or more, and the bytes of its
  /// last axis are a multiple of `alignment`.
  uint32_t alignedRows = 0;
  /// The block's size: all three, or none.
  std::array<uint16_t, 3> block{};
  /// The value of each of `UsefulFacts::numbers`, from 1 to `largestConstant`.
  std::array<uint8_t, maxConstants> constants{};
  /// kjit itself launches the PTX, which may thus take more parameters.
  bool ownLaunch = false;

  auto operator<=>(const LaunchFacts &) const = default;
};

/// The facts from which one kernel may gain. A launch leaves out the others,
/// so that they cause no compile.
struct UsefulFacts {
  bool largeGrid = false;
  bool block = false;
  uint32_t alignedData = 0;
  uint32_t alignedRows = 0;
  /// What bounds a loop or a short row. The first `numberCount` are in use.
  std::array<LaunchNumber, LaunchFacts::maxConstants> numbers{};
  size_t numberCount = 0;
};

} // namespace kjit

#endif // KJIT_ABI_LAUNCHFACTS_H
