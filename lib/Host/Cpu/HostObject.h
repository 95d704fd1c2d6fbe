#ifndef KJIT_LIB_HOST_CPU_HOSTOBJECT_H
#define KJIT_LIB_HOST_CPU_HOSTOBJECT_H

#include "kjit/Support/Source.h"

#include <memory>

namespace kjit {

/// An object file, linked into this process until this is destroyed. It may
/// call the C library, the compiler's support library, the `kjitCpu` hooks
/// and the equivalents of libdevice.
class HostObject {
public:
  /// Failures are thrown as an `Error` at `location`.
  HostObject(std::string_view object, Location location);
  ~HostObject();

  void *lookup(const std::string &symbol);

private:
  struct Session;
  std::unique_ptr<Session> session;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_HOSTOBJECT_H
