// How the types of Types/Compound.h appear within a kernel.

#ifndef KJIT_LIB_SEMA_COMPOUNDTYPES_H
#define KJIT_LIB_SEMA_COMPOUNDTYPES_H

#include "kjit/Sema/CompoundObjects.h"

namespace kjit::sema {

/// `Type::ofParameter`, for one that has a `compound`.
Type ofCompoundParameter(const ParameterType &parameter);

/// The reverse. Nothing for a value that no launch could pass.
std::optional<ParameterType> toParameterType(const Type &value);

/// What a dtype, an array spec or a compound spec stands for.
std::optional<ParameterType> specifiedType(const Type &spec);

/// A named tuple's or an enum's class: its names, without any types.
CompoundRef classOf(Compound compound);

/// A record, or an array of them, given the view of their first bytes.
Type recordsType(Type::Kind kind, CompoundRef record, Type firstBytes);

inline bool holdsRecords(const Type &type) {
  return type.is(Type::Kind::Record) || type.is(Type::Kind::RecordArray);
}

/// A vector is one too.
inline bool isNamedTuple(const Type &type) {
  return type.is(Type::Kind::Tuple) && type.compound();
}

/// In words for a message, for a type that has a `compound`.
std::string describeCompound(const Type &type);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_COMPOUNDTYPES_H
