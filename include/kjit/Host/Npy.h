// NumPy's .npy format, versions 1 to 3.

#ifndef KJIT_HOST_NPY_H
#define KJIT_HOST_NPY_H

#include "kjit/Host/Array.h"

#include <bit>

namespace kjit {

struct NpyFile {
  HostArray array;
  /// The file's byte order. `array` always has the processor's.
  std::endian byteOrder = std::endian::native;
};

/// Throws an `Error` that names the file and what is wrong with it.
KJIT_EXPORT NpyFile readNpy(const std::string &path);

/// The contents of a file that holds `array`, for `writeFiles`.
KJIT_EXPORT std::string encodeNpy(const HostArray &array,
                                  std::endian byteOrder = std::endian::native);

} // namespace kjit

#endif // KJIT_HOST_NPY_H
