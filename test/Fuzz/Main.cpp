// libFuzzer's entry points: `kjit-fuzz --target=NAME [its options]
// [FOLDER...]`.

#include "Targets.h"

#include "kjit/Compiler/Program.h"
#include "kjit/Sema/Signatures.h"
#include "kjit/Support/Text.h"

#include <iostream>

using namespace kjit;

/// The library's own moves to another stack, which the sanitizer is not told
/// of, and brings the whole compiler with it.
Signature kjit::parseSignature(std::string_view text) {
  return sema::parseKernelSignature(text);
}

static const fuzz::Target *chosen = nullptr;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int *count, char ***arguments) {
  for (const fuzz::Target &target : fuzz::targets())
    if (*count > 1 && (*arguments)[1] == concat("--target=", target.name))
      chosen = &target;
  if (!chosen) {
    std::cerr << "the first argument must be one of:\n";
    for (const fuzz::Target &target : fuzz::targets())
      std::cerr << "  --target=" << target.name << "\n";
    std::exit(2);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  chosen->run({bytes, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
