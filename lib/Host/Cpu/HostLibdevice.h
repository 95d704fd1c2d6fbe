#ifndef KJIT_LIB_HOST_CPU_HOSTLIBDEVICE_H
#define KJIT_LIB_HOST_CPU_HOSTLIBDEVICE_H

#include <map>
#include <string>

namespace kjit {

/// What stands for each of `libdeviceFunctions()` on the CPU device, by the
/// same name. It has the C signature of libdevice's function.
const std::map<std::string, void (*)()> &hostLibdevice();

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_HOSTLIBDEVICE_H
