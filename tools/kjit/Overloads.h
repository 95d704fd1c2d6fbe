#ifndef KJIT_TOOLS_KJIT_OVERLOADS_H
#define KJIT_TOOLS_KJIT_OVERLOADS_H

#include "kjit/Compiler/Program.h"
#include "kjit/Host/Argument.h"

namespace kjit::command {

/// The signature to launch `kernel` at: that of the arguments or, if the kernel
/// declares any, the first of those that changes the scalars' types least.
/// Throws `Error` if none of the declared ones fits.
Signature chooseSignature(const Program &program, const std::string &kernel,
                          std::span<const Argument> arguments);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_OVERLOADS_H
