// The signatures of NVIDIA's libdevice.

#ifndef KJIT_TYPES_LIBDEVICE_H
#define KJIT_TYPES_LIBDEVICE_H

#include "kjit/Types/ScalarType.h"

#include <map>
#include <vector>

namespace kjit {

/// Integers are signed here whatever the function takes them for, as they are
/// in numba-cuda.
struct LibdeviceFunction {
  std::vector<ScalarType> parameters;
  /// What it returns, and then what it stores through further parameters.
  std::vector<ScalarType> results;
  bool returnsVoid = false;

  bool operator==(const LibdeviceFunction &) const = default;
};

/// By name, without libdevice's `__nv_`.
const std::map<std::string, LibdeviceFunction, std::less<>> &
libdeviceFunctions();

/// Comes before such a name in the symbols of host code.
inline constexpr std::string_view hostLibdevicePrefix = "kjitLibdevice_";

} // namespace kjit

#endif // KJIT_TYPES_LIBDEVICE_H
