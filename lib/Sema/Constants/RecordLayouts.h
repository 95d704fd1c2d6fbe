// Where a record's fields lie, from NumPy's descriptions and from Numba's.

#ifndef KJIT_LIB_SEMA_CONSTANTS_RECORDLAYOUTS_H
#define KJIT_LIB_SEMA_CONSTANTS_RECORDLAYOUTS_H

#include "CompoundTypes.h"

namespace kjit::sema {

/// What a `dtype=` argument means, records and fixed-size strings included.
std::optional<ParameterType> asItemType(const Type &value);

/// `np.dtype(description, align)`. A dict is a `List` of pairs.
ParameterType numpyType(const Type &description, bool align, SourceRange where);
/// `Record(fields, size, aligned)`.
ParameterType numbaRecord(const Type &fields, int64_t bytes, bool isAligned,
                          SourceRange where);
ParameterType stringType(Compound::Kind kind, int64_t length,
                         SourceRange where);
/// Refuses a type of too many parts.
ParameterType checkedType(Compound compound, SourceRange where);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_CONSTANTS_RECORDLAYOUTS_H
