#ifndef KJIT_BACKEND_LEFTOVERS_H
#define KJIT_BACKEND_LEFTOVERS_H

#include <cstdint>
#include <set>
#include <string>

namespace kjit {

/// What is slow on a GPU, and LLVM has not optimised away.
struct Leftovers {
  /// The lines that have a float64.
  std::set<unsigned> float64Lines;
  /// Those of the arrays that did not go to registers.
  std::set<unsigned> frameLines;
  /// Of all that the functions keep in local memory, libraries' arrays
  /// included.
  int64_t frameBytes = 0;
};

/// Reads optimised LLVM IR that has line information.
Leftovers findLeftovers(const std::string &code);

} // namespace kjit

#endif // KJIT_BACKEND_LEFTOVERS_H
