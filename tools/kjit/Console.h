// What a command says, and the status that it ends with.

#ifndef KJIT_TOOLS_KJIT_CONSOLE_H
#define KJIT_TOOLS_KJIT_CONSOLE_H

#include "kjit/Support/Diagnostics.h"
#include "kjit/Target/Target.h"

#include <functional>
#include <span>

namespace kjit::command {

/// A command line that cannot be read.
class UsageError : public Error {
public:
  explicit UsageError(std::string message);
};

/// Writes and flushes standard output. Throws `Error` if this write or an
/// earlier one failed.
void print(std::string_view text);

/// These write to standard error.
void printNote(std::string_view message);
void printWarnings(std::span<const Diagnostic> warnings);
void printTarget(const Target &target, std::span<const std::string> reasons);

/// Runs `body`, reports what it throws, and gives the exit status.
int exitStatusOf(const std::function<void()> &body);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_CONSOLE_H
