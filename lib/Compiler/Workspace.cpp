#include "Workspace.h"

#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Sema/Code.h"

using namespace kjit;

Workspace::Workspace() {
  context.getDiagEngine().registerHandler([this](mlir::Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Remark)
      return;
    refusal = kj::forUser(diagnostic);
    if (!refusal)
      llvm::raw_string_ostream(problems)
          << diagnostic.getLocation() << ": " << diagnostic << "\n";
  });
}

/// Roughly the bytes of locations, constants and names that `code` leaves in a
/// context.
static size_t footprintOf(const code::Module &code) {
  constexpr size_t perModule = 16 << 10;
  constexpr size_t perInstruction = 128;
  size_t bytes = perModule;
  for (const auto &function : code.functions)
    for (const code::Block &block : function->blocks)
      for (const code::Instruction &instruction : block.instructions) {
        const auto *table = std::get_if<code::Table>(&instruction.operation);
        bytes += perInstruction + (table ? table->data->bytes.size() : 0);
      }
  return bytes;
}

std::shared_ptr<Workspace>
Workspace::acquire(const code::Module &code,
                   std::unique_lock<ForkSafeMutex> &lock) {
  // A context frees nothing until it ends, so it takes only so much.
  constexpr size_t capacity = 1 << 20;
  // Never destroyed, as other threads may compile while the process exits.
  static auto &latest = *new std::shared_ptr<Workspace>;
  static size_t used = 0;
  static ForkSafeMutex guard;

  size_t bytes = footprintOf(code);
  std::scoped_lock choosing(guard);
  if (latest && used + bytes <= capacity)
    lock = std::unique_lock(latest->mutex, std::try_to_lock);
  if (!lock) {
    latest = std::make_shared<Workspace>();
    lock = std::unique_lock(latest->mutex);
    used = 0;
  }
  used += bytes;
  return used <= capacity ? latest : std::exchange(latest, nullptr);
}
