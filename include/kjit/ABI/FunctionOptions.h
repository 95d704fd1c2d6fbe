#ifndef KJIT_ABI_FUNCTIONOPTIONS_H
#define KJIT_ABI_FUNCTIONOPTIONS_H

#include "kjit/ABI/LinkInput.h"

#include <array>
#include <cstdint>
#include <optional>

namespace kjit {

/// What code is checked for.
enum class Checking : uint8_t {
  Off,
  /// An index out of range raises once something comes of it, in a launch that
  /// kjit makes.
  Indices,
  /// Checked mode. Any such index raises, in any code, and the CPU device looks
  /// for races.
  Full,
};

/// The options of `cuda.jit` that reach the compiler. JitOptions.h names them.
struct FunctionOptions {
  /// Division by zero raises. It implies `lineinfo`.
  bool debug = false;
  /// Unless it is set, the function is checked as its caller is.
  std::optional<bool> boundscheck;
  /// For a kernel: false compiles it at level 0.
  bool optimise = true;
  /// A GPU may approximate float32 division and math, in callees too.
  bool fastmath = false;
  /// Scalars follow NumPy 2's rules rather than numba-cuda's.
  bool numpyPromotion = false;
  /// For a kernel; 0 sets no limit.
  unsigned maxRegisters = 0;
  /// Likewise: the most threads in a block, the fewest blocks on a
  /// multiprocessor, and the most blocks in a cluster.
  std::array<unsigned, 3> launchBounds{};
  /// Code to link with the whole module, and whether to optimise it then.
  LinkInputs links;
  bool lto = false;
  /// The code of the whole module names its Python lines.
  bool lineinfo = false;
  /// For a kernel: the percentage of a multiprocessor's cache that it would
  /// like as shared memory, or -1 to let the driver choose.
  int sharedCarveout = -1;
  /// It is inlined into its callers, whatever its size and the level.
  bool alwaysInline = false;

  /// `outer` is the caller's, or for a kernel the compile's.
  Checking checkingWithin(Checking outer) const {
    if (!boundscheck || outer == Checking::Full)
      return outer;
    return *boundscheck ? Checking::Full : Checking::Off;
  }
};

/// How code from outside reaches a function.
enum class Linkage : uint8_t {
  /// It does not.
  Internal,
  Kernel,
  /// `int f(Result *, parameters...)`, with a kernel's parameter list. It
  /// returns 0 unless it failed.
  NumbaAbi,
  /// `Result f(parameters...)`; an array or a complex number is one struct.
  CAbi,
};

} // namespace kjit

#endif // KJIT_ABI_FUNCTIONOPTIONS_H
