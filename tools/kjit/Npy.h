// NumPy's .npy format, versions 1 to 3.

#ifndef KJIT_TOOLS_KJIT_NPY_H
#define KJIT_TOOLS_KJIT_NPY_H

#include "kjit/Host/Core/Array.h"

#include <bit>

namespace kjit::command {

struct NpyFile {
  HostArray array;
  /// The file's byte order. `array` always has the processor's.
  std::endian byteOrder = std::endian::native;
};

/// Throws an `Error` that names the file and what is wrong with it.
NpyFile readNpy(const std::string &path);

/// The contents of a file that holds `array`, for `writeFiles`.
std::string encodeNpy(const HostArray &array,
                      std::endian byteOrder = std::endian::native);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_NPY_H
