// The names of the numbers' types. A file's reader and the Python package both
// take them from here.

#ifndef KJIT_TYPES_TYPENAMES_H
#define KJIT_TYPES_TYPENAMES_H

#include "kjit/Types/ScalarType.h"

#include <vector>

namespace kjit {

struct TypeName {
  std::string name;
  ScalarType type;
};

/// Those in `numba.types`: "float32", "f4", "size_t".
KJIT_EXPORT std::vector<TypeName> numbaTypeNames();
/// Those in `numpy`.
std::vector<TypeName> numpyTypeNames();
/// What CUDA's vector types start with: "float" for `float4`.
KJIT_EXPORT std::vector<TypeName> typeNamesInC();

} // namespace kjit

#endif // KJIT_TYPES_TYPENAMES_H
