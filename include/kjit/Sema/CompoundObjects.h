// The values that a `Resolver` gives for named tuples, enums and types.

#ifndef KJIT_SEMA_COMPOUNDOBJECTS_H
#define KJIT_SEMA_COMPOUNDOBJECTS_H

#include "kjit/Sema/Type.h"
#include "kjit/Types/Compound.h"

namespace kjit::sema {

/// A named tuple, or the member of an enum that has the one item as its value.
/// The types within `type` do not count.
Type instanceOf(const Compound &type, std::vector<Type> items,
                SourceRange where);
/// Its class, with the items that `Type::Kind::Class` describes.
Type classWith(const Compound &type, std::vector<Type> items);

/// The type as an object: a dtype, an array spec or a compound spec.
Type specOf(const ParameterType &type);

} // namespace kjit::sema

#endif // KJIT_SEMA_COMPOUNDOBJECTS_H
