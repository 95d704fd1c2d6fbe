#ifndef KJIT_HOST_CPU_INTERRUPTS_H
#define KJIT_HOST_CPU_INTERRUPTS_H

#include "kjit/Support/Export.h"

namespace kjit {

/// A thread that runs a long launch on the CPU device, or waits for one, calls
/// `check` twenty times a second, on its own stack. What that throws ends the
/// launch or the wait, and reaches the caller. It may use the device.
KJIT_EXPORT void setInterruptCheck(void (*check)());

} // namespace kjit

#endif // KJIT_HOST_CPU_INTERRUPTS_H
