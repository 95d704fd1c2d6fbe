// The calls that make a type, in a file or in a signature's text:
// `UniTuple(float32, 3)`, `np.dtype([("x", "f4")])`, `namedtuple("P", "x y")`.

#ifndef KJIT_LIB_SEMA_NAMES_TYPECONSTRUCTORS_H
#define KJIT_LIB_SEMA_NAMES_TYPECONSTRUCTORS_H

#include "CompoundTypes.h"
#include "kjit/Sema/Resolver.h"

#include "llvm/ADT/StringMap.h"

namespace kjit::sema {

/// Whether it is a list, or has one among its items at any depth.
bool holdsList(const Type &type);

/// Nothing unless `callee` is such a constructor. Throws for a wrong argument.
std::optional<Type> constructType(const Type &callee, const ast::Call &call,
                                  Resolver &resolver);

/// The constructor that a signature's text calls `name`.
std::optional<Type> typeConstructorNamed(std::string_view name);

/// Adds the vector types and `voidptr` to the libraries' members, by path.
void addCompoundTypes(llvm::StringMap<Type> &members);

/// What a `dtype=` argument means, records and fixed-size strings included.
std::optional<ParameterType> asItemType(const Type &value);

// RecordLayouts.cpp

/// `np.dtype(description, align)`. A dict is a `List` of pairs.
ParameterType numpyType(const Type &description, bool align, SourceRange where);
/// `Record(fields, size, aligned)`.
ParameterType numbaRecord(const Type &fields, int64_t bytes, bool isAligned,
                          SourceRange where);
ParameterType stringType(Compound::Kind kind, int64_t length,
                         SourceRange where);
/// Refuses a type of too many parts.
ParameterType checkedType(Compound compound, SourceRange where);

inline constexpr std::string_view dictMark = "dict";

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_TYPECONSTRUCTORS_H
