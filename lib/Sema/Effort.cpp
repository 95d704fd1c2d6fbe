#include "Effort.h"

#include "kjit/Sema/Limits.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace kjit;
using namespace kjit::sema;

namespace {
struct Exhausted : std::exception {
  explicit Exhausted(Location place) : place(std::move(place)) {}
  Location place;
};
} // namespace

static constexpr size_t bytesInStep = 208;
static constexpr size_t copiesInStep = 8;

/// Nothing outside `effort::limit`.
static thread_local std::optional<size_t> spent;

void effort::limit(llvm::function_ref<void()> work) {
  if (spent)
    return work();
  llvm::SaveAndRestore<std::optional<size_t>> counting(spent, 0);
  try {
    work();
  } catch (const Exhausted &exhausted) {
    throw Error("too-complex"_diag, exhausted.place,
                concat("working out the types and constants took more than ",
                       limits::steps,
                       " steps by here; use loops for repeated code, and "
                       "arrays for long tuples"));
  }
}

void effort::owe(size_t steps) {
  if (spent)
    *spent += steps;
}

void effort::spend(size_t steps, SourceRange where) {
  owe(steps);
  if (spent > limits::steps)
    throw Exhausted(where.location());
}

size_t effort::toKeep(const Type &type) {
  size_t steps = 1 + type.text().size() / bytesInStep;
  for (const Type &item : type.items())
    steps += toKeep(item);
  return steps;
}

/// Taking a value apart copies each part once for each level above it. A long
/// text counts in full, since messages and instructions keep it.
static size_t copiesToRead(const Type &type, size_t depth) {
  size_t copies = depth + type.text().size() * copiesInStep / bytesInStep;
  for (const Type &item : type.items())
    copies += copiesToRead(item, depth + 1);
  return copies;
}

size_t effort::toRead(const Type &type) {
  return copiesToRead(type, 0) / copiesInStep;
}
