#include "CompoundTypes.h"

#include "kjit/Support/Text.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

CompoundRef sema::classOf(Compound compound) {
  if (compound.name.empty())
    return {};
  if (compound.isEnum())
    compound.fields.clear();
  for (Compound::Field &field : compound.fields)
    field.type = {};
  return compound;
}

Type sema::recordsType(Kind kind, CompoundRef record, Type firstBytes) {
  Type type = Type::ofItems(kind, {std::move(firstBytes)});
  type.compound = std::move(record);
  return type;
}

static Type ofPointer(const CompoundRef &pointer) {
  ScalarType element = dtype::uint8;
  if (!pointer->fields.empty() && !pointer->fields[0].type.compound)
    element = pointer->fields[0].type.element;
  Type type = Type::ofItems(
      Kind::Pointer, {Type::ofArray(element, {.space = AddressSpace::Global})});
  type.compound = pointer;
  return type;
}

Type sema::ofCompoundParameter(const ParameterType &parameter) {
  const Compound &compound = *parameter.compound;
  if (compound.kind == Compound::Kind::None)
    return {};
  if (compound.kind == Compound::Kind::Pointer)
    return ofPointer(parameter.compound);
  if (compound.isInMemory()) {
    unsigned rank = parameter.rank.value_or(0);
    return recordsType(
        parameter.rank ? Kind::RecordArray : Kind::Record, parameter.compound,
        Type::ofArray(dtype::uint8, {rank, rank ? Layout::Strided : Layout::C,
                                     AddressSpace::Global}));
  }
  Type type{.kind = compound.isEnum() ? Kind::Enum : Kind::Tuple};
  for (const Compound::Field &field : compound.fields)
    type.items.push_back(Type::ofParameter(field.type));
  if (compound.kind == Compound::Kind::IntEnum)
    type = Type::ofScalar(type.items[0].element);
  type.compound = classOf(compound);
  return type;
}

/// A tuple or an enum's member, whose class has no types.
static std::optional<ParameterType> withItems(const Type &value,
                                              const std::vector<Type> &items) {
  Compound compound =
      value.compound ? *value.compound : Compound{Compound::Kind::Tuple};
  compound.fields.resize(items.size());
  if (compound.isEnum())
    compound.fields[0].name = "value";
  for (size_t index = 0; index < items.size(); ++index) {
    std::optional<ParameterType> item = toParameterType(items[index]);
    if (!item)
      return std::nullopt;
    compound.fields[index].type = std::move(*item);
  }
  return ParameterType::of(std::move(compound));
}

std::optional<ParameterType> sema::toParameterType(const Type &value) {
  switch (value.kind) {
  case Kind::None:
    return ParameterType::of(Compound());
  case Kind::Scalar:
    return value.compound ? withItems(value, {Type::ofScalar(value.element)})
                          : ParameterType{value.element};
  case Kind::Array:
    return ParameterType{value.element, value.array.rank, value.array.layout};
  case Kind::Tuple:
  case Kind::Enum:
    return withItems(value, value.items);
  case Kind::Record:
  case Kind::Pointer:
  case Kind::FixedString:
    return ParameterType::of(value.compound);
  case Kind::RecordArray: {
    ParameterType array = toParameterType(value.items[0]).value();
    array.compound = value.compound;
    return array;
  }
  default:
    return std::nullopt;
  }
}

std::optional<ParameterType> sema::specifiedType(const Type &spec) {
  if (spec.is(Kind::DType))
    return ParameterType{spec.element};
  if (spec.is(Kind::CompoundSpec))
    return ParameterType::of(spec.compound);
  if (spec.isLibrary("numba.void"))
    return ParameterType::of(Compound());
  if (!spec.is(Kind::ArraySpec))
    return std::nullopt;
  return ParameterType{spec.compound ? dtype::uint8 : spec.element,
                       spec.array.rank, spec.array.layout, spec.compound};
}

Type sema::specOf(const ParameterType &type) {
  Type spec{.kind = type.rank       ? Kind::ArraySpec
                    : type.compound ? Kind::CompoundSpec
                                    : Kind::DType,
            .element = type.element,
            .array = {type.rank.value_or(0), type.layout}};
  spec.compound = type.compound;
  return spec;
}

/// The whole layout of a record would bury a message.
static std::string briefly(const Compound &compound) {
  if (compound.kind != Compound::Kind::Record)
    return concat(compound);
  std::vector<std::string_view> names;
  names.reserve(compound.fields.size());
  for (const Compound::Field &field : compound.fields)
    names.push_back(field.name);
  return concat("Record(", join(names), ")");
}

std::string sema::describeCompound(const Type &type) {
  const Compound &compound = *type.compound;
  switch (type.kind) {
  case Kind::Scalar:
  case Kind::Enum:
    return concat("a member of '", compound.name, "'");
  case Kind::Tuple:
    return compound.kind == Compound::Kind::Vector
               ? compound.name
               : concat(compound.name, "(", join(type.items), ")");
  case Kind::RecordArray:
    return concat("an array of ", briefly(compound));
  case Kind::Class:
    return concat("the class '", compound.name, "'");
  case Kind::ArraySpec:
    return concat("the type of an array of ", briefly(compound));
  case Kind::CompoundSpec:
    return concat("the type ", briefly(compound));
  default:
    return briefly(compound);
  }
}
