#include "kjit/Support/Spelling.h"

#include "kjit/Support/Text.h"

#include "llvm/ADT/StringRef.h"

#include <algorithm>

using namespace kjit;

/// Edits, where two swapped letters are one. Past `most` it stops counting.
static unsigned typos(llvm::StringRef name, llvm::StringRef meant,
                      unsigned most) {
  unsigned edits = name.edit_distance_insensitive(
      meant, /*AllowReplacements=*/true, most + 1);
  return edits == 2 && std::ranges::is_permutation(name, meant) ? 1 : edits;
}

std::string kjit::suggestion(std::string_view name,
                             const std::vector<std::string> &candidates) {
  // Comparing takes quadratic time.
  constexpr size_t longest = 200;
  if (name.size() > longest)
    return "";
  const std::string *best = nullptr;
  unsigned allowed =
      name.size() < 3 ? 0 : std::min<size_t>(name.size() / 5 + 1, 3);
  for (const std::string &candidate : candidates) {
    unsigned distance = typos(name, candidate, allowed);
    if (candidate != name &&
        (best ? distance < allowed : distance <= allowed)) {
      best = &candidate;
      allowed = distance;
    }
  }
  return best ? concat("; did you mean '", *best, "'?") : "";
}
