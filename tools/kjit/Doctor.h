#ifndef KJIT_TOOLS_KJIT_DOCTOR_H
#define KJIT_TOOLS_KJIT_DOCTOR_H

namespace kjit::command {

/// Prints what this machine has, and how a kernel fares on it. Throws `Error`
/// afterwards if the kernel failed.
void doctor(bool wantsJson);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_DOCTOR_H
