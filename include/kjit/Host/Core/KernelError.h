#ifndef KJIT_HOST_CORE_KERNELERROR_H
#define KJIT_HOST_CORE_KERNELERROR_H

#include "kjit/Host/Core/LaunchConfig.h"
#include "kjit/Support/Diagnostics.h"

namespace kjit {

/// An exception that a thread of a kernel raised. The device stays usable.
class KJIT_EXPORT KernelError : public Error {
public:
  struct Details {
    /// The Python exception class, such as "ValueError".
    std::string exception;
    std::string message;
    Location location;
    Dim3 block;
    Dim3 thread;
    /// As in `ErrorSite`.
    bool isStrayIndex = false;
  };

  explicit KernelError(Details details);

  const Details &details() const { return raised; }

private:
  Details raised;
};

} // namespace kjit

#endif // KJIT_HOST_CORE_KERNELERROR_H
