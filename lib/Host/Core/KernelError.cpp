#include "kjit/Host/Core/KernelError.h"

#include "kjit/Support/Text.h"

using namespace kjit;

static std::string describe(const KernelError::Details &details) {
  return concat(details.exception, details.message.empty() ? "" : ": ",
                details.message, " (block ", details.block, ", thread ",
                details.thread, ")");
}

KernelError::KernelError(Details details)
    : Error("kernel-raised"_diag, details.location, describe(details)),
      raised(std::move(details)) {}
