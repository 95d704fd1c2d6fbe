// What is fuzzed. Each target takes any bytes, and lets no exception out unless
// it has found a fault.

#ifndef KJIT_TEST_FUZZ_TARGETS_H
#define KJIT_TEST_FUZZ_TARGETS_H

#include <span>
#include <string_view>

namespace kjit::fuzz {

struct Target {
  /// Also that of its folder in Inputs.
  std::string_view name;
  /// Says whether the parser accepted the bytes.
  bool (*run)(std::string_view bytes);
};

std::span<const Target> targets();

} // namespace kjit::fuzz

#endif // KJIT_TEST_FUZZ_TARGETS_H
